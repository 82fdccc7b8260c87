//! Turns one list of settings into their struct, their defaults, their parsing and their reference.

/// A setting as the reference describes it.
pub struct Key {
    pub name: &'static str,
    #[cfg(test)]
    pub section: &'static str,
    /// Empty for a key that shares the row of the one before.
    #[cfg(test)]
    pub meaning: &'static str,
}

macro_rules! settings {
    ($($section:literal { $($(#[doc = $doc:literal])* $name:ident: $type:ty = $default:expr;)+ })+) => {
        /// Serializing hides the secrets.
        #[derive(Clone, serde::Serialize)]
        pub struct Settings {
            $($($(#[doc = $doc])* pub $name: $type,)+)+
        }

        impl Default for Settings {
            fn default() -> Self {
                Self { $($($name: $default,)+)+ }
            }
        }

        impl Settings {
            pub const KEYS: &[super::declare::Key] = &[$($(super::declare::Key {
                name: stringify!($name),
                #[cfg(test)]
                section: $section,
                #[cfg(test)]
                meaning: concat!($($doc),*),
            },)+)+];

            /// `None` for an unknown key.
            pub(super) fn set(&mut self, key: &str, value: serde_json::Value) -> Option<serde_json::Result<()>> {
                match key {
                    $($(stringify!($name) => Some(serde_json::from_value(value).map(|value| self.$name = value)),)+)+
                    _ => None,
                }
            }
        }
    };
}
