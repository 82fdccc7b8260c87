//! `deskwire chat`, driven through its pipes.

use std::process::{ExitStatus, Stdio};

use deskwire_client::Status;
use deskwire_e2e::{Center, Desk, Sandbox, Standalone, deskwire, eventually, in_time, on_cluster_and_standalone};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{Child, ChildStderr, ChildStdout, Command};

on_cluster_and_standalone!(an_engineer_and_two_customers_hold_conversations, a_ticket_is_served_from_the_terminal);

struct Terminal {
    process: Child,
    messages: Lines<BufReader<ChildStdout>>,
    notices: BufReader<ChildStderr>,
}

impl Terminal {
    fn open(server: &str, token: &str, arguments: &[&str]) -> Self {
        let mut command = Command::new(deskwire());
        command.args(["chat", "--server", server]).args(arguments).env("DESKWIRE_TOKEN", token).kill_on_drop(true);
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let messages = BufReader::new(process.stdout.take().unwrap()).lines();
        Self { messages, notices: BufReader::new(process.stderr.take().unwrap()), process }
    }

    /// The first argument is the uid.
    async fn logged_in(center: &Center, arguments: &[&str]) -> Self {
        let mut terminal = Self::open(&format!("tcp://{}", center.tcp), &center.account(arguments[0]).await, arguments);
        terminal.expect_notice("connected to").await;
        terminal
    }

    async fn type_line(&mut self, line: &str) {
        self.process.stdin.as_mut().unwrap().write_all(format!("{line}\n").as_bytes()).await.unwrap();
    }

    async fn message(&mut self) -> String {
        in_time("a line on stdout", self.messages.next_line()).await.unwrap().expect("a running chat")
    }

    async fn expect_notice(&mut self, wanted: &str) {
        let mut notices = String::new();
        while !notices.contains(wanted) {
            let read = in_time(wanted, self.notices.read_line(&mut notices)).await.unwrap();
            assert!(read > 0, "the chat ended without {wanted:?}: {notices}");
        }
    }

    /// Waits for the exit with the input still open, and returns the rest of stderr.
    async fn exited(mut self) -> (ExitStatus, String) {
        let mut notices = String::new();
        in_time("the chat ends", self.notices.read_to_string(&mut notices)).await.unwrap();
        (self.process.wait().await.unwrap(), notices)
    }

    async fn end_input(mut self) -> (ExitStatus, String) {
        self.process.stdin = None;
        self.exited().await
    }
}

async fn roster_has(center: &Center, engineers: usize) {
    let mut onlooker = center.login("onlooker").await;
    eventually("the roster is complete", async || onlooker.list_engineers(false).await.len() == engineers).await;
}

async fn an_engineer_and_two_customers_hold_conversations(desk: Desk) {
    let _less_available = desk.sc.login("aaron").status(Status::Away).await;
    let mut alice = Terminal::logged_in(&desk.sc, &["alice", "--engineer"]).await;
    roster_has(&desk.uc1, 2).await;
    let mut first = Terminal::logged_in(&desk.uc1, &["C1"]).await;
    let mut second = Terminal::logged_in(&desk.uc2, &["C2", "--to", "alice"]).await;

    first.type_line("My printer is on fire").await;
    assert_eq!(alice.message().await, "C1: My printer is on fire");
    alice.type_line("On my way").await;
    assert_eq!(first.message().await, "alice: On my way");

    second.type_line("Mine \x1b[2Jtoo").await;
    assert_eq!(alice.message().await, "C2: Mine \\u{1b}[2Jtoo");
    alice.type_line("You are next\n/to C1\n//etc is gone").await;
    assert_eq!(second.message().await, "alice: You are next");
    assert_eq!(first.message().await, "alice: /etc is gone");

    alice.type_line("/status busy\n/who").await;
    alice.expect_notice("you are busy").await;
    alice.expect_notice("aaron is away").await;
    alice.type_line("/quit").await;
    for (status, notices) in [alice.exited().await, first.end_input().await, second.end_input().await] {
        assert!(status.success(), "{notices}");
    }
}

async fn a_ticket_is_served_from_the_terminal(desk: Desk) {
    let mut customer = Terminal::logged_in(&desk.uc1, &["C1"]).await;
    customer.type_line("Anyone?").await;
    customer.expect_notice("your ticket is number 1 in the queue").await;
    let mut alice =
        Terminal::open(&format!("tcp://{}", desk.sc.tcp), &desk.sc.account("alice").await, &["alice", "--engineer"]);
    alice.expect_notice("C1's ticket is yours").await;
    assert_eq!(alice.message().await, "C1: Anyone?");
    customer.expect_notice("your ticket is with alice").await;

    let mut bob = Terminal::logged_in(&desk.sc, &["bob", "--engineer"]).await;
    alice.type_line("One moment\n/transfer bob knows printers").await;
    bob.expect_notice("C1's ticket is yours; note: knows printers").await;
    customer.expect_notice("your ticket is with bob").await;
    bob.type_line("/history moment\n/tickets\n/close").await;
    assert_eq!(bob.message().await, "alice: One moment");
    for notice in ["1 message(s) from the history", "C1's ticket is yours", "C1's ticket is closed"] {
        bob.expect_notice(notice).await;
    }
    customer.type_line("/rate 5").await;
    customer.expect_notice("your ticket is closed; rated 5 of 5").await;
    for (status, notices) in [alice.end_input().await, bob.end_input().await, customer.end_input().await] {
        assert!(status.success(), "{notices}");
    }
}

#[tokio::test]
async fn a_file_is_sent_and_saved_but_never_over_another() {
    let (standalone, folder) = (Standalone::start().await, tempfile::tempdir().unwrap());
    let [original, copy] = ["printer on fire.log", "copy"].map(|name| folder.path().join(name));
    std::fs::write(&original, "lp0").unwrap();
    let mut alice = Terminal::logged_in(&standalone.desk().sc, &["alice", "--engineer"]).await;
    let mut customer = Terminal::logged_in(&standalone.desk().uc1, &["C1"]).await;

    customer.type_line(&format!("/file {}", original.display())).await;
    let shown = alice.message().await;
    let hint = shown.strip_prefix("C1: [printer on fire.log, 3 bytes; ").expect(&shown);
    let save = hint.replace("PATH]", copy.to_str().unwrap());
    alice.type_line(&format!("{save}\n{save}")).await;
    alice.expect_notice("saved").await;
    alice.expect_notice("cannot create").await;
    assert_eq!(std::fs::read(copy).unwrap(), b"lp0");
}

#[tokio::test]
async fn a_file_is_sent_with_the_type_of_its_name() {
    let (standalone, folder) = (Standalone::start().await, tempfile::tempdir().unwrap());
    let mut alice = standalone.desk().sc.login("alice").await;
    let mut customer = Terminal::logged_in(&standalone.desk().uc1, &["C1"]).await;
    for (name, content_type) in
        [("a.PNG", "image/png"), ("b.pdf", "application/pdf"), ("c", "application/octet-stream")]
    {
        let path = folder.path().join(name);
        std::fs::write(&path, "lp0").unwrap();
        customer.type_line(&format!("/file {}", path.display())).await;
        assert_eq!(alice.message().await.attachment.unwrap().content_type, content_type);
    }
}

#[tokio::test]
async fn a_message_that_cannot_be_shown_stays_in_the_mailbox() {
    let standalone = Standalone::start().await;
    let desk = standalone.desk();
    let Terminal { mut process, messages, notices: _notices } = Terminal::logged_in(&desk.uc1, &["C1"]).await;
    let _open_input = process.stdin.take();
    drop(messages);
    desk.sc.login("alice").await.send("C1", "unseen").await.unwrap();
    assert!(!in_time("the chat ends", process.wait()).await.unwrap().success());
    assert_eq!(desk.uc1.login("C1").await.message().await.text, "unseen");
}

#[tokio::test]
async fn customers_on_two_user_centers_talk_in_im_mode() {
    let cluster = deskwire_e2e::Cluster::start_with(serde_json::json!({ "mode": "im" })).await;
    let mut second = Terminal::logged_in(&cluster.uc2.center(), &["C2"]).await;
    let mut first = Terminal::logged_in(&cluster.uc1.center(), &["C1", "--to", "C2"]).await;

    first.type_line("Lunch?").await;
    assert_eq!(second.message().await, "C1: Lunch?");
    second.type_line("At one").await;
    assert_eq!(first.message().await, "C2: At one");
}

#[tokio::test]
async fn piped_lines_are_all_receipted_before_the_exit_and_a_refusal_fails_it() {
    let standalone = Standalone::start().await;
    let desk = standalone.desk();
    let mut alice = desk.sc.login("alice").await;
    let lines: Vec<_> = (0..300).map(|number| number.to_string()).collect();

    let mut customer = Terminal::logged_in(&desk.uc1, &["C1", "--to", "alice"]).await;
    customer.type_line(&lines.join("\n")).await;
    let (status, notices) = customer.end_input().await;
    assert!(status.success(), "{notices}");
    for line in lines {
        assert_eq!(alice.message().await.text, line);
    }

    desk.sc.account("bob").await;
    let mut customer = Terminal::logged_in(&desk.uc1, &["C1", "--to", "bob"]).await;
    customer.type_line("Anyone?").await;
    let (status, notices) = customer.end_input().await;
    assert!(!status.success() && notices.contains("recipient_offline"), "{notices}");
}

#[tokio::test]
async fn a_chat_that_cannot_go_on_names_the_cause() {
    let standalone = Standalone::start().await;
    let center = standalone.desk().uc1;
    let sandbox = Sandbox::new();
    let kicked = Terminal::logged_in(&center, &["C1"]).await;
    let _newcomer = center.login("C1").await;

    for (terminal, cause) in [
        (kicked, "logged in somewhere else"),
        (Terminal::open(&format!("tcp://127.0.0.1:{}", sandbox.port()), "hunter2", &["C1"]), "nothing is listening"),
        (Terminal::open(&format!("tcp://{}", center.tcp), "hunter2", &["C1"]), "wrong or expired token"),
        (Terminal::open(&center.tcp.to_string(), "hunter2", &["C1"]), "must look like tcp://"),
    ] {
        let (status, notices) = terminal.exited().await;
        assert!(!status.success() && notices.contains(cause) && !notices.contains("hunter2"), "{cause}: {notices}");
    }
}
