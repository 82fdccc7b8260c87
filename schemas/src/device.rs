//! Device classes, and how their statuses add up.

use crate::v1::{Platform, Status};

/// An account has at most one session in each class.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DeviceClass {
    Desktop = 0,
    Mobile = 1,
    Uwp = 2,
}

impl DeviceClass {
    pub const ALL: [Self; 3] = [Self::Desktop, Self::Mobile, Self::Uwp];
}

impl Platform {
    pub fn class(self) -> Option<DeviceClass> {
        match self {
            Self::Unspecified => None,
            Self::Windows | Self::Linux | Self::Macos | Self::Web => Some(DeviceClass::Desktop),
            Self::Android | Self::Ios => Some(DeviceClass::Mobile),
            Self::Uwp => Some(DeviceClass::Uwp),
        }
    }
}

impl Status {
    /// The status of an account whose devices have these.
    pub fn most_available(devices: impl IntoIterator<Item = Self>) -> Self {
        devices.into_iter().filter(|&status| status != Self::Offline).min().unwrap_or(Self::Offline)
    }

    /// What other clients are shown.
    pub fn public(self) -> Self {
        if self == Self::Invisible { Self::Offline } else { self }
    }
}
