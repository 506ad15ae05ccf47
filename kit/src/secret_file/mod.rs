//! Files that exist to hold secrets: they are withheld, and their values are masked wherever they turn up.

mod names;
mod secrets;
#[cfg(test)]
mod tests;
mod values;

pub use names::is_secret_file;
pub use secrets::Secrets;
pub(crate) use values::is_secret_setting;
pub use values::secret_values;
