//! `deskwire chat`: a terminal client. Received messages go to stdout, and everything else to stderr.

use std::io::{self, BufRead, Write};
use std::time::Duration;

use anyhow::{Context, anyhow, bail, ensure};
use deskwire_client::{Client, Draft, Engineer, Error, ErrorCode, Event, Events, Message, Options, Status};
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep_until, timeout};

/// How long a command waits for its answer, and the end of input for the next receipt.
const PATIENCE: Duration = Duration::from_secs(15);
/// With this many lines unreceipted, input waits.
const UNRECEIPTED_LINES: usize = 256;

const HELP: &str = "\
/to UID        write to UID; without one, to whoever wrote last
/status NAME   online, busy, away or invisible
/who           list the engineers
/help          show this
/quit          leave
//text         send a line that starts with a slash";

#[derive(clap::Args)]
pub struct Args {
    /// The account to log in as
    uid: String,
    /// Its token, from `deskwire token`
    #[arg(long, env = "DESKWIRE_TOKEN", hide_env_values = true, allow_hyphen_values = true)]
    token: String,
    /// Log in as a support engineer
    #[arg(long)]
    engineer: bool,
    /// A tcp://, tls://, ws:// or wss:// address [default: tcp://127.0.0.1:13888, or port 12888 with --engineer]
    #[arg(long, value_name = "URL")]
    server: Option<String>,
    /// Whom to write to [default: whoever wrote last, or else the most available engineer]
    #[arg(long, value_name = "UID")]
    to: Option<String>,
}

pub async fn run(args: Args) -> anyhow::Result<()> {
    let default_server = if args.engineer { "tcp://127.0.0.1:12888" } else { "tcp://127.0.0.1:13888" };
    let server = args.server.as_deref().unwrap_or(default_server);
    let connected = Options::new(server, &args.uid, &args.token).connect().await;
    let (client, events) = connected.map_err(|error| explain_failed_login(&error, &args, server))?;
    let mut chat = Chat { client, args, last_partner: None, sending: JoinSet::new(), failed_lines: 0 };
    let outcome = chat.converse(events).await;
    chat.client.close().await;
    outcome
}

fn explain_failed_login(error: &Error, args: &Args, server: &str) -> anyhow::Error {
    let (uid, role_flag) = (&args.uid, if args.engineer { " --engineer" } else { "" });
    let roles = "Engineers log in with --engineer on the ServiceCenter's port, customers without it on a UserCenter's";
    match (error, error.code()) {
        (Error::Unreachable { cause, .. }, _) if cause.kind() == io::ErrorKind::ConnectionRefused => {
            anyhow!("nothing is listening at {server}. Start `deskwire`, or name another address with --server")
        }
        (_, Some(ErrorCode::Unauthorized)) => {
            anyhow!("wrong or expired token for {uid}. `deskwire token {uid}{role_flag}` makes a new one. {roles}")
        }
        (_, Some(ErrorCode::Forbidden)) => anyhow!("{uid} may not log in at {server}. {roles}"),
        (Error::LinkLost(_) | Error::Silent, _) => {
            anyhow!("no login at {server}: {error}. Check that the port is Deskwire's, and of that scheme")
        }
        _ => anyhow!("{}", printable(&error.to_string())),
    }
}

struct Chat {
    client: Client,
    args: Args,
    /// Whoever wrote last, or the engineer picked from the roster.
    last_partner: Option<String>,
    /// Each ends with its recipient and outcome.
    sending: JoinSet<(String, Result<(), Error>)>,
    failed_lines: usize,
}

impl Chat {
    async fn converse(&mut self, mut events: Events) -> anyhow::Result<()> {
        let mut lines = stdin_lines();
        let mut interrupt = std::pin::pin!(tokio::signal::ctrl_c());
        let mut reading = true;
        let mut last_progress = Instant::now();
        while reading || !self.sending.is_empty() {
            tokio::select! {
                // Events come first, so that a line goes to whoever is on the screen as having written last.
                biased;
                _ = &mut interrupt => break,
                event = events.next() => self.show(event?)?,
                Some(sent) = self.sending.join_next() => {
                    last_progress = Instant::now();
                    if let (to, Err(error)) = sent? {
                        self.send_failed(&to, &error);
                    }
                }
                line = lines.recv(), if reading && self.sending.len() < UNRECEIPTED_LINES => {
                    last_progress = Instant::now();
                    match line.transpose().context("cannot read the input")? {
                        Some(line) if line.trim_end() != "/quit" => self.handle_line(&line).await,
                        _ => reading = false,
                    }
                }
                () = sleep_until(last_progress + PATIENCE), if !reading => break,
            }
        }
        ensure!(self.sending.is_empty(), "{} message(s) got no receipt, and may not have arrived", self.sending.len());
        ensure!(self.failed_lines == 0, "{} line(s) failed", self.failed_lines);
        Ok(())
    }

    fn show(&mut self, event: Event) -> anyhow::Result<()> {
        match event {
            Event::Message(message) => {
                writeln!(io::stdout(), "{}", render(&message)).context("cannot write the output")?;
                self.last_partner = Some(message.from);
            }
            Event::Connected(welcome) => {
                notice(&format!("connected to {} as {}; /help lists the commands", welcome.server_id, self.args.uid));
            }
            Event::Disconnected(cause) => notice(&format!("{cause}; reconnecting")),
            Event::OtherLogin(login) => notice(&format!("this account also logged in from {}", login.address)),
            Event::Missed => notice("some messages went only to another of this account's devices"),
            _ => {}
        }
        Ok(())
    }

    async fn handle_line(&mut self, line: &str) {
        let handled = async {
            match line.strip_prefix('/') {
                None if line.trim().is_empty() => Ok(()),
                None => self.say(line).await,
                Some(text) if text.starts_with('/') => self.say(text).await,
                Some(command) => self.obey(command).await,
            }
        };
        if let Err(error) = timeout(PATIENCE, handled).await.unwrap_or_else(|_| Err(Error::Silent.into())) {
            self.failed_lines += 1;
            notice(&format!("{error:#}"));
        }
    }

    async fn say(&mut self, text: &str) -> anyhow::Result<()> {
        let to = self.partner().await.context("not sent")?;
        let receipt = self.client.enqueue(Draft::new(&to, text)).await.context("not sent")?;
        self.sending.spawn(async { (to, receipt.await.map(drop)) });
        Ok(())
    }

    async fn partner(&mut self) -> anyhow::Result<String> {
        if let Some(partner) = self.args.to.as_ref().or(self.last_partner.as_ref()) {
            return Ok(partner.clone());
        }
        ensure!(!self.args.engineer, "nobody has written yet; pick a customer with /to UID");
        let roster = self.client.list_engineers().await.context("pick a recipient with /to UID")?;
        let engineer = roster.into_iter().min_by_key(Engineer::status).context("no engineer is online")?;
        notice(&format!("writing to {}", engineer.uid));
        Ok(self.last_partner.insert(engineer.uid).clone())
    }

    fn send_failed(&mut self, to: &str, error: &Error) {
        self.failed_lines += 1;
        notice(&format!("not sent to {to}: {error}"));
        if error.code() == Some(ErrorCode::RecipientOffline) && !self.args.engineer {
            // The customer's next line goes to an engineer who is there.
            self.last_partner.take_if(|partner| partner == to);
        }
    }

    async fn obey(&mut self, command: &str) -> anyhow::Result<()> {
        match command.split_whitespace().collect::<Vec<_>>()[..] {
            ["to", uid] => {
                deskwire_schemas::limits::check_uid("UID", uid)?;
                self.args.to = Some(uid.into());
                notice(&format!("writing to {uid}"));
            }
            ["to"] => {
                self.args.to = None;
                notice("writing to whoever wrote last");
            }
            ["status", name] => {
                let status = Status::from_str_name(&format!("STATUS_{}", name.to_uppercase()));
                self.client.set_status(status.context("a status is online, busy, away or invisible")?).await?;
                notice(&format!("you are {name}"));
            }
            ["who"] => {
                let roster = self.client.list_engineers().await?;
                if roster.is_empty() {
                    notice("no engineer is online");
                }
                for engineer in roster {
                    let status = engineer.status().as_str_name().trim_start_matches("STATUS_").to_lowercase();
                    notice(&format!("{} is {status}", engineer.uid));
                }
            }
            ["help"] => HELP.lines().for_each(notice),
            _ => bail!("cannot make sense of /{command}; /help lists the commands"),
        }
        Ok(())
    }
}

/// Reads on a thread of its own, because the runtime cannot shut down while one of its threads is blocked on stdin.
fn stdin_lines() -> mpsc::Receiver<io::Result<String>> {
    let (sender, lines) = mpsc::channel(1);
    std::thread::spawn(move || {
        let as_text = |line: Vec<u8>| String::from_utf8_lossy(&line).trim_end_matches('\r').to_owned();
        io::stdin().lock().split(b'\n').try_for_each(|line| sender.blocking_send(line.map(as_text)))
    });
    lines
}

fn notice(text: &str) {
    // With stderr closed there is nowhere to report that.
    let _ = writeln!(io::stderr(), "* {}", printable(text));
}

/// Further lines are indented, so that a text cannot pass for a message from someone else.
fn render(message: &Message) -> String {
    let mut lines: Vec<_> = message.text.lines().map(printable).collect();
    if !message.data.is_empty() {
        lines.push(format!("[{} bytes of {}]", message.data.len(), printable(&message.content_type)));
    }
    format!("{}: {}", printable(&message.from), lines.join("\n    "))
}

/// Spells out the characters that would command the terminal or reverse the text around them.
fn printable(text: &str) -> String {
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
