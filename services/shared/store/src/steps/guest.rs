//! Steps about the accounts that visitors get without a backend.

use std::time::Duration;

use crate::step::{Args, Step};

pub struct AdmitGuest<'a> {
    pub uid: &'a str,
    pub token: &'a str,
    pub life: Duration,
}

impl Step for AdmitGuest<'_> {
    type Output = ();
    const NAME: &'static str = "admit_guest";

    fn write(&self, args: &mut Args) {
        args.bytes(self.uid).bytes(self.token).number(self.life.as_millis());
    }
}

/// Gives whether more may be due.
pub struct ExpireGuests {
    pub life: Duration,
}

impl Step for ExpireGuests {
    type Output = bool;
    const NAME: &'static str = "expire_guests";

    fn write(&self, args: &mut Args) {
        args.number(self.life.as_millis());
    }
}
