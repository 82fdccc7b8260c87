//! The lines that start with a slash.

use std::path::Path;

use anyhow::{Context, bail, ensure};
use deskwire_client::{Draft, HistoryRequest, Status, Ticket, Upload};
use tokio::fs::{self, File};

use super::conversation::Chat;
use super::terminal::{notice, show_message};
use super::tickets::describe;
use crate::commands::word;

const HISTORY_LINES: u32 = 20;
const WAITING_LINES: u32 = 20;

const HELP: &str = "\
/to [UID]                write to UID; without one, to your ticket or whoever wrote last
/status NAME             online, busy, away or invisible
/who                     list the engineers
/tickets                 list your tickets, and for an engineer those that wait
/close                   close the ticket
/transfer UID [NOTE]     hand the ticket to that engineer, or with #QUEUE to a queue
/rate STARS              give your ticket 1 to 5 stars
/history [TEXT]          show the latest messages, or those that contain TEXT
/file PATH               send a file
/save ID PATH            save a file that was sent
/help                    show this
/quit                    leave
//text                   send a line that starts with a slash";

/// Whether the command moves a file, which takes as long as it takes.
pub fn moves_a_file(command: &str) -> bool {
    matches!(first_word(command).0, "file" | "save")
}

/// The word and the rest.
fn first_word(text: &str) -> (&str, &str) {
    text.trim().split_once(char::is_whitespace).map_or((text.trim(), ""), |(word, rest)| (word, rest.trim_start()))
}

impl Chat {
    pub async fn obey(&mut self, command: &str) -> anyhow::Result<()> {
        let (name, rest) = first_word(command);
        match (name, rest.is_empty()) {
            ("to", _) => self.choose_partner(rest)?,
            ("status", false) => self.set_status(rest).await?,
            ("who", true) => self.list_engineers().await?,
            ("tickets", true) => self.list_tickets().await?,
            ("close", true) => {
                let ticket = self.ticket().await?;
                self.client.close_ticket(&ticket.ticket_id).await?;
            }
            ("transfer", false) => self.transfer(rest).await?,
            ("rate", false) => {
                let stars = rest.parse().context("a rating is 1 to 5")?;
                let ticket = self.ticket().await?;
                self.client.rate_ticket(&ticket.ticket_id, stars).await?;
            }
            ("history", _) => self.show_history(rest).await?,
            ("file", false) => self.send_file(Path::new(rest)).await.with_context(|| format!("{rest} was not sent"))?,
            ("save", false) => self.save_file(rest).await?,
            ("help", true) => HELP.lines().for_each(notice),
            _ => bail!("cannot make sense of /{command}; /help lists the commands"),
        }
        Ok(())
    }

    fn choose_partner(&mut self, uid: &str) -> anyhow::Result<()> {
        deskwire_schemas::limits::check_uid_if_any("UID", uid)?;
        self.args.to = (!uid.is_empty()).then(|| uid.into());
        let usual = if self.args.engineer { "whoever wrote last" } else { "your ticket" };
        notice(&format!("writing to {}", self.args.to.as_deref().unwrap_or(usual)));
        Ok(())
    }

    async fn set_status(&self, name: &str) -> anyhow::Result<()> {
        let status = Status::from_str_name(&format!("STATUS_{}", name.to_uppercase()));
        self.client.set_status(status.context("a status is online, busy, away or invisible")?).await?;
        notice(&format!("you are {name}"));
        Ok(())
    }

    async fn list_engineers(&self) -> anyhow::Result<()> {
        let roster = self.client.list_engineers().await?;
        if roster.is_empty() {
            notice("no engineer is online");
        }
        for engineer in roster {
            let status = word(engineer.status().as_str_name(), "STATUS_");
            notice(&format!("{} is {status}", engineer.uid));
        }
        Ok(())
    }

    async fn list_tickets(&self) -> anyhow::Result<()> {
        let list = self.client.list_tickets(WAITING_LINES).await?;
        list.tickets.iter().for_each(|ticket| notice(&describe(ticket, &self.args.uid)));
        if list.tickets.is_empty() {
            notice("no tickets");
        } else if list.waiting > WAITING_LINES {
            notice(&format!("{} are waiting in all", list.waiting));
        }
        Ok(())
    }

    /// The latest ticket of the customer in this conversation.
    async fn ticket(&mut self) -> anyhow::Result<Ticket> {
        // The lines before this command may open it, and should arrive before it closes or moves.
        self.await_receipts().await?;
        let customer = self.customer()?;
        self.client.get_user(customer).await?.ticket.with_context(|| format!("{customer} has no ticket"))
    }

    async fn transfer(&mut self, arguments: &str) -> anyhow::Result<()> {
        let ((destination, note), id) = (first_word(arguments), self.ticket().await?.ticket_id);
        match destination.strip_prefix('#') {
            Some(queue) => self.client.transfer_to_queue(&id, queue, note).await?,
            None => self.client.transfer_to_engineer(&id, destination, note).await?,
        };
        Ok(())
    }

    async fn show_history(&self, search: &str) -> anyhow::Result<()> {
        let (uid, search) = (self.customer()?.into(), search.into());
        let request = HistoryRequest { uid, search, limit: HISTORY_LINES, ..HistoryRequest::default() };
        let page = self.client.history(request).await?;
        page.messages.iter().try_for_each(show_message)?;
        let caveat = if page.behind { ", which may lack the latest" } else { "" };
        notice(&format!("{} message(s) from the history{caveat}", page.messages.len()));
        Ok(())
    }

    async fn send_file(&mut self, path: &Path) -> anyhow::Result<()> {
        let about = fs::metadata(path).await?;
        ensure!(about.is_file(), "it is not a file");
        let (to, name) = (self.recipient().await?, path.file_name().unwrap_or_default().to_string_lossy().into());
        let content_type = mime_guess::from_path(path).first_or_octet_stream().to_string();
        let file = Upload { to: to.clone(), name, content_type, size: about.len() };
        let attachment = self.client.upload(file, File::open(path).await?).await?;
        self.send(Draft::new(&to, "").attachment(attachment), to).await
    }

    /// It never overwrites, and leaves no part of a file behind.
    async fn save_file(&self, arguments: &str) -> anyhow::Result<()> {
        let (id, path) = first_word(arguments);
        ensure!(!path.is_empty(), "/save needs an id and a path");
        let mut file = File::create_new(path).await.with_context(|| format!("cannot create {path}"))?;
        if let Err(error) = self.client.download(id, &mut file).await {
            fs::remove_file(path).await?;
            bail!("{path} was not saved: {error}");
        }
        notice(&format!("saved {path}"));
        Ok(())
    }
}
