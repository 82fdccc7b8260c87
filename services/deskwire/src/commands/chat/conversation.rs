//! The loop between the terminal and the client, and whom each line goes to.

use std::time::Duration;

use anyhow::{Context, ensure};
use deskwire_client::{Client, Draft, Error, ErrorCode, Event, Events, Message, Ticket, TicketState};
use tokio::sync::OnceCell;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep_until, timeout};

use super::Args;
use super::commands::moves_a_file;
use super::terminal::{notice, show_message, stdin_lines};
use super::tickets::describe;

/// How long a command waits for its answer, and the end of input for the next receipt.
const PATIENCE: Duration = Duration::from_secs(15);
/// With this many lines unreceipted, input waits.
const UNRECEIPTED_LINES: usize = 256;

pub struct Chat {
    pub client: Client,
    pub args: Args,
    /// Whoever wrote last, or before that the customer of an engineer's first ticket.
    last_partner: Option<String>,
    /// The server has a support desk, and this is one of its customers.
    has_ticket: OnceCell<bool>,
    /// The id of the ticket last shown, whose first answer is no news.
    announced: Option<String>,
    /// Each ends with its recipient and outcome.
    sending: JoinSet<(String, Result<(), Error>)>,
    failed_lines: usize,
}

impl Chat {
    pub fn new(client: Client, args: Args) -> Self {
        Self {
            client,
            args,
            last_partner: None,
            has_ticket: OnceCell::new(),
            announced: None,
            sending: JoinSet::new(),
            failed_lines: 0,
        }
    }

    pub async fn converse(&mut self, mut events: Events) -> anyhow::Result<()> {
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
                    self.note_outcome(sent?);
                }
                line = lines.recv(), if reading && self.sending.len() < UNRECEIPTED_LINES => {
                    last_progress = Instant::now();
                    match line.transpose().context("cannot read the input")? {
                        Some(line) if line.trim_end() != "/quit" => tokio::select! {
                            () = self.handle_line(&line) => {}
                            _ = &mut interrupt => break,
                        },
                        _ => reading = false,
                    }
                }
                () = sleep_until(last_progress + PATIENCE), if !reading => break,
            }
        }
        // Not after a failure above, since it would ack a message that could not be shown.
        self.client.close().await;
        ensure!(self.sending.is_empty(), "{} message(s) got no receipt, and may not have arrived", self.sending.len());
        ensure!(self.failed_lines == 0, "{} line(s) failed", self.failed_lines);
        Ok(())
    }

    /// Empty for a customer's ticket.
    pub async fn recipient(&self) -> anyhow::Result<String> {
        match &self.args.to {
            Some(to) => Ok(to.clone()),
            None if self.writes_to_ticket().await? => Ok(String::new()),
            None => Ok(self.partner()?.into()),
        }
    }

    /// Whose ticket and history the commands are about.
    pub fn customer(&self) -> anyhow::Result<&str> {
        if self.args.engineer { self.partner() } else { Ok(&self.args.uid) }
    }

    pub async fn send(&mut self, draft: Draft, to: String) -> anyhow::Result<()> {
        let receipt = self.client.enqueue(draft).await?;
        self.sending.spawn(async { (to, receipt.await.map(drop)) });
        Ok(())
    }

    fn partner(&self) -> anyhow::Result<&str> {
        let partner = self.args.to.as_deref().or(self.last_partner.as_deref());
        partner.context("nobody has written yet; pick someone with /to UID")
    }

    async fn writes_to_ticket(&self) -> Result<bool, Error> {
        let ask = async || match self.client.list_tickets(1).await {
            Err(refusal) if refusal.code() == Some(ErrorCode::Forbidden) => Ok(false),
            answer => answer.map(|_| true),
        };
        Ok(!self.args.engineer && *self.has_ticket.get_or_try_init(ask).await?)
    }

    fn show(&mut self, event: Event) -> anyhow::Result<()> {
        match event {
            Event::Message(message) => {
                show_message(&message)?;
                self.last_partner = Some(message.from);
            }
            Event::Belated(message) => {
                notice("the next message is an earlier one");
                show_message(&message)?;
            }
            Event::Sent(Message { text, .. }) => notice(&format!("you wrote on another device: {text}")),
            Event::Ticket(ticket) => self.show_ticket(ticket),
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

    fn show_ticket(&mut self, ticket: Ticket) {
        if ticket.change != "answered" || self.announced.as_ref() != Some(&ticket.ticket_id) {
            notice(&describe(&ticket, &self.args.uid));
        }
        if ticket.engineer == self.args.uid && ticket.state() == TicketState::Assigned {
            self.last_partner.get_or_insert(ticket.uid);
        }
        self.announced = Some(ticket.ticket_id);
    }

    async fn handle_line(&mut self, line: &str) {
        let patience = if line.strip_prefix('/').is_some_and(moves_a_file) { Duration::MAX } else { PATIENCE };
        let handled = async {
            match line.strip_prefix('/') {
                None if line.trim().is_empty() => Ok(()),
                None => self.say(line).await.context("not sent"),
                Some(text) if text.starts_with('/') => self.say(text).await.context("not sent"),
                Some(command) => self.obey(command).await,
            }
        };
        if let Err(error) = timeout(patience, handled).await.unwrap_or_else(|_| Err(Error::Silent.into())) {
            self.failed_lines += 1;
            notice(&format!("{error:#}"));
        }
    }

    async fn say(&mut self, text: &str) -> anyhow::Result<()> {
        let to = self.recipient().await?;
        self.send(Draft::new(&to, text), to).await
    }

    pub async fn await_receipts(&mut self) -> anyhow::Result<()> {
        while let Some(sent) = self.sending.join_next().await {
            self.note_outcome(sent?);
        }
        Ok(())
    }

    fn note_outcome(&mut self, (to, outcome): (String, Result<(), Error>)) {
        if let Err(error) = outcome {
            self.failed_lines += 1;
            notice(&format!("not sent to {}: {error}", if to.is_empty() { "your ticket" } else { &to }));
        }
    }
}
