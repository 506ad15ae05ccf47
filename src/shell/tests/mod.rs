mod effects;
mod limits;
#[cfg(unix)]
mod real_shells;
