//! Files that exist to hold secrets: they are withheld, and their values are masked wherever they turn up.

mod names;
mod values;

pub use names::is_secret_file;
pub use values::secret_values;
