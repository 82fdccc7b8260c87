//! The settings that steps obey. They go with every batch, so each node applies its own.

use crate::step::Args;

#[derive(Clone, Debug, Default)]
pub struct Rules {
    /// Users may message, signal and query each other.
    pub users_may_talk: bool,
    pub mailbox_limit: u32,
    pub mailbox_bytes: u64,
    pub push_to: PushTo,
    /// Changes of an engineer's status are queued for a webhook.
    pub announces_engineers: bool,
    pub msg_record: bool,
    /// Users may write to an engineer by name, and not only to their ticket.
    pub direct_messages: bool,
    /// Messages are queued for SQL.
    pub history: bool,
    /// Messages and changes of tickets are queued for a webhook.
    pub events: bool,
}

/// Which of the recipient's devices, of those that have a push id, a message is pushed to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PushTo {
    #[default]
    None,
    Absent,
    All,
}

impl Rules {
    pub(crate) fn write(&self, header: &mut Args) {
        let switches = [
            (self.users_may_talk, b'u'),
            (self.push_to != PushTo::None, b'p'),
            (self.push_to == PushTo::All, b'c'),
            (self.announces_engineers, b'a'),
            (self.msg_record, b'r'),
            (self.direct_messages, b'd'),
            (self.history, b'h'),
            (self.events, b'e'),
        ];
        let letters = switches.map(|(is_on, letter)| if is_on { letter } else { b'-' });
        header.number(self.mailbox_limit).number(self.mailbox_bytes).bytes(letters);
    }
}
