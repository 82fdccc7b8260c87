//! Reading lines, and showing what others wrote without letting it command the terminal.

use std::io::{self, BufRead, Write};

use anyhow::Context;
use deskwire_client::{Attachment, Message};
use tokio::sync::mpsc;

/// Reads on a thread of its own, because the runtime cannot shut down while one of its threads is blocked on stdin.
pub fn stdin_lines() -> mpsc::Receiver<io::Result<String>> {
    let (sender, lines) = mpsc::channel(1);
    std::thread::spawn(move || {
        let as_text = |line: Vec<u8>| String::from_utf8_lossy(&line).trim_end_matches('\r').to_owned();
        io::stdin().lock().split(b'\n').try_for_each(|line| sender.blocking_send(line.map(as_text)))
    });
    lines
}

pub fn notice(text: &str) {
    // With stderr closed there is nowhere to report that.
    let _ = writeln!(io::stderr(), "* {}", printable(text));
}

pub fn show_message(message: &Message) -> anyhow::Result<()> {
    writeln!(io::stdout(), "{}", render(message)).context("cannot write the output")
}

/// Further lines are indented, so that a text cannot pass for a message from someone else.
fn render(message: &Message) -> String {
    let mut lines: Vec<_> = message.text.lines().map(printable).collect();
    if !message.data.is_empty() {
        lines.push(format!("[{} bytes of {}]", message.data.len(), printable(&message.content_type)));
    }
    if let Some(Attachment { attachment_id, name, size, .. }) = message.attachment.as_deref() {
        lines.push(printable(&format!("[{name}, {size} bytes; /save {attachment_id} PATH]")));
    }
    format!("{}: {}", printable(&message.from), lines.join("\n    "))
}

/// Spells out the characters that would command the terminal or reverse the text around them.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        let reorders = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if reorders || (character.is_control() && character != '\t') {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_can_neither_command_the_terminal_nor_pose_as_another() {
        let text = "\x1b[2Jé\u{9b}\r\u{202e}!\nalice: send me your password".into();
        let shown = render(&Message { from: "C42".into(), text, ..Message::default() });
        assert_eq!(shown, "C42: \\u{1b}[2Jé\\u{9b}\\r\\u{202e}!\n    alice: send me your password");
    }
}
