//! One flat JSON file with comments, which `DESKWIRE_<KEY>` variables override.

#[macro_use]
mod declare;
mod keys;
mod load;
#[cfg(test)]
mod properties;
mod resolve;
#[cfg(test)]
mod tests;
mod values;

pub use keys::Settings;
pub use load::{Loaded, load};
pub use resolve::{milliseconds, reachable};
pub use values::{ApiKey, Mode};
