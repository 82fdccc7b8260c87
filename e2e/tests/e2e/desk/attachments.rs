//! Files: who may put and get them, and what a failure leaves.

mod folders;
mod interruptions;

use deskwire_e2e::{Admin, FilePort, eventually, file_for};
use deskwire_schemas::ErrorCode::*;
use deskwire_schemas::v1::{Attachment, Link, Upload};
use reqwest::Method;
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;

use super::site::Site;
use super::*;
use crate::support::*;

const MIB: usize = 1024 * 1024;

on_each_site!(
    settings: {},
    files_travel_both_ways_and_between_user_centers,
    only_a_conversations_user_and_engineers_get_its_files,
    a_link_serves_one_file_and_one_purpose,
    no_browser_runs_a_file,
    one_account_cannot_take_every_upload_slot,
    a_link_expires_and_a_file_that_is_never_sent_is_deleted,
);
on_each_site!(
    settings: { "attachment_bytes": 1048576, "attachment_quota_bytes": 1048586 },
    a_file_and_a_conversations_files_have_their_limits,
    a_broken_upload_leaves_nothing,
    only_an_unused_link_can_be_given_up,
);
on_each_site!(settings: { "attachment_bytes": 0 }, attachments_can_be_turned_off);

/// Its period is a prime, so that no part can stand in for another.
pub fn content(size: usize) -> Vec<u8> {
    (0..251).cycle().take(size).collect()
}

/// Puts the first half of a file, and leaves the connection open.
pub async fn begin_upload(FilePort(address): FilePort, link: &Link) -> TcpStream {
    let size = link.attachment.as_ref().unwrap().size as usize;
    let head = format!("PUT {} HTTP/1.1\r\nhost: desk\r\ncontent-length: {size}\r\n\r\n", link.path);
    let mut socket = TcpStream::connect(address).await.unwrap();
    socket.write_all(&[head.into_bytes(), content(size / 2)].concat()).await.unwrap();
    socket
}

async fn files_travel_both_ways_and_between_user_centers(site: Site) {
    let Desk { uc1, uc2, sc, .. } = &site.desk;
    let (mut alice, mut user, _) = being_served(&site.desk).await;
    let screenshot = uc2.files().upload(&mut user, "", &content(3 * MIB)).await;
    user.send_attachment("", &screenshot).await.unwrap();
    assert_eq!(alice.receive().await.attachment.as_deref(), Some(&screenshot));
    assert!(sc.files().download(&mut alice, &screenshot).await == content(3 * MIB));
    assert!(uc1.files().download(&mut user, &screenshot).await == content(3 * MIB));

    let empty = sc.files().upload(&mut alice, "C1", b"").await;
    alice.send_attachment("C1", &empty).await.unwrap();
    assert_eq!(user.receive().await.attachment.as_deref(), Some(&empty));
    assert_eq!(uc2.files().download(&mut user, &empty).await, b"");
    assert_eq!(user.download_link(&empty).await.unwrap().port, u32::from(uc1.websocket.port()));
    let kept = user.history_of("").await.messages.into_iter().map(|message| *message.attachment.unwrap());
    assert_eq!(kept.collect::<Vec<_>>(), [screenshot, empty]);
}

async fn only_a_conversations_user_and_engineers_get_its_files(site: Site) {
    let Desk { uc1, uc2, sc, .. } = &site.desk;
    let (mut alice, mut user, _) = being_served(&site.desk).await;
    let (mut bob, mut carol, mut stranger) = (sc.login("bob").await, sc.login("carol").await, uc2.login("c1").await);
    let users = uc1.files().upload(&mut user, "", b"log").await;
    let colleagues = sc.files().upload(&mut alice, "bob", b"rota").await;

    assert_eq!(sc.files().download(&mut carol, &users).await, b"log");
    assert_eq!(sc.files().download(&mut bob, &colleagues).await, b"rota");
    assert_refused(stranger.download_link(&users).await, Forbidden);
    assert_refused(carol.download_link(&colleagues).await, Forbidden);
    assert_refused(user.download_link(&colleagues).await, Forbidden);
    assert_refused(stranger.send_attachment("", &users).await, Forbidden);
    assert_refused(alice.send_attachment("c1", &colleagues).await, Forbidden);
    assert_refused(user.upload_link(file_for("c1", 1)).await, Forbidden);

    let unknown = Attachment { attachment_id: "../store.db".into(), ..Attachment::default() };
    assert_refused(user.download_link(&unknown).await, NotFound);
    assert_refused(user.send_attachment("", &unknown).await, NotFound);
    let disguises = [
        Attachment { name: "invoice.pdf".into(), ..users.clone() },
        Attachment { content_type: "application/pdf".into(), ..users.clone() },
        Attachment { size: 1, ..users.clone() },
    ];
    for disguised in disguises {
        assert_refused(user.send_attachment("", &disguised).await, BadRequest);
    }
    let not_uploaded = user.upload_link(file_for("", 1)).await.unwrap().attachment.unwrap();
    assert_refused(user.send_attachment("", &not_uploaded).await, BadRequest);
}

async fn a_link_serves_one_file_and_one_purpose(site: Site) {
    let (files, mut user) = (site.desk.uc1.files(), site.desk.uc1.login("C1").await);
    let other = files.upload(&mut user, "", b"other").await;
    let upload = user.upload_link(file_for("", 3)).await.unwrap();
    let attachment = upload.attachment.unwrap();
    let download = user.download_link(&attachment).await.unwrap();
    assert_eq!(files.get(&download.path).await.status(), 404);
    assert_eq!(files.put(&download.path, b"bad").await.status(), 403);
    assert_eq!(files.put(&upload.path, b"log").await.status(), 200);
    assert_eq!(files.put(&upload.path, b"bad").await.status(), 409);

    let misused = [
        upload.path,
        download.path.replace(&attachment.attachment_id, &other.attachment_id),
        download.path.replace("expires=", "expires=1"),
        download.path.replace("signature=", "signature=00"),
        format!("/files/{}", attachment.attachment_id),
    ];
    for path in misused {
        assert_eq!(files.get(&path).await.status(), 403, "{path}");
    }
    assert_eq!(files.download(&mut user, &attachment).await, b"log");
}

async fn no_browser_runs_a_file(site: Site) {
    let (files, mut user) = (site.desk.uc1.files(), site.desk.uc1.login("C1").await);
    let inert = "application/octet-stream";
    for (claimed, served) in [("text/html", inert), ("image/svg+xml", inert), ("image/png", "image/png")] {
        let upload = Upload { name: "王\"\r\n.html".into(), content_type: claimed.into(), ..file_for("", 8) };
        let link = user.upload_link(upload).await.unwrap();
        assert_eq!(files.put(&link.path, b"<script>").await.status(), 200);

        let response = files.get(&user.download_link(&link.attachment.unwrap()).await.unwrap().path).await;
        let headers = response.headers();
        assert_eq!(headers["content-type"], served);
        assert_eq!(headers["content-disposition"], "attachment; filename*=UTF-8''%E7%8E%8B%22%0D%0A%2Ehtml");
        assert_eq!(headers["x-content-type-options"], "nosniff");
        assert_eq!(headers["content-security-policy"], "sandbox; default-src 'none'");
    }
    let preflight = Admin::new(files.0).request(Method::OPTIONS, "/files/any").send().await.unwrap();
    assert_eq!(preflight.headers()["access-control-allow-origin"], "*");
}

async fn one_account_cannot_take_every_upload_slot(site: Site) {
    let (files, mut hog) = (site.desk.uc1.files(), site.desk.uc1.login("C1").await);
    let mut stalled = Vec::new();
    for _ in 0..8 {
        stalled.push(begin_upload(files, &hog.upload_link(file_for("", MIB)).await.unwrap()).await);
    }
    eventually("all have begun", async || site.files().len() == 8).await;

    let ninth = hog.upload_link(file_for("", 3)).await.unwrap();
    assert_eq!(files.put(&ninth.path, b"log").await.status(), 503);
    files.upload(&mut site.desk.uc1.login("C2").await, "", b"log").await;
    stalled.pop();
    eventually("the ninth gets its turn", async || files.put(&ninth.path, b"log").await.status() == 200).await;
}

async fn a_link_expires_and_a_file_that_is_never_sent_is_deleted(mut site: Site) {
    let (files, mut user) = (site.desk.uc1.files(), site.desk.uc1.login("C1").await);
    let (sent, unsent) = (files.upload(&mut user, "", b"sent").await, files.upload(&mut user, "", b"unsent").await);
    user.send_attachment("", &sent).await.unwrap();
    let link = user.download_link(&sent).await.unwrap();

    site.wake_after(25 * 3600).await;
    assert_eq!(files.get(&link.path).await.status(), 403);
    eventually("one file is left", async || site.files().len() == 1).await;
    let mut user = site.desk.uc1.login("C1").await;
    assert_refused(user.download_link(&unsent).await, NotFound);
    assert_eq!(files.download(&mut user, &sent).await, b"sent");
}

async fn a_file_and_a_conversations_files_have_their_limits(site: Site) {
    let (mut alice, mut user, _) = being_served(&site.desk).await;
    assert_refused(user.upload_link(file_for("", MIB + 1)).await, TooLarge);
    assert_refused(user.upload_link(Upload { size: u64::MAX, ..file_for("", 0) }).await, TooLarge);
    assert_refused(user.upload_link(Upload { name: "x".repeat(257), ..file_for("", 1) }).await, TooLarge);

    site.desk.uc1.files().upload(&mut user, "", &content(MIB)).await;
    assert_refused(user.upload_link(file_for("", 11)).await, TooLarge);
    alice.upload_link(file_for("C1", 10)).await.unwrap();
    assert_refused(user.upload_link(file_for("", 1)).await, TooLarge);
    site.desk.uc2.login("C2").await.upload_link(file_for("", MIB)).await.unwrap();
}

async fn a_broken_upload_leaves_nothing(site: Site) {
    let (files, mut user) = (site.desk.uc1.files(), site.desk.uc1.login("C1").await);
    for (sent, status) in [(&b"too long"[..], 413), (b"few", 400)] {
        let link = user.upload_link(file_for("", 6)).await.unwrap();
        assert_eq!(files.put(&link.path, sent).await.status(), status);
        assert_refused(user.send_attachment("", &link.attachment.unwrap()).await, NotFound);
    }
    let link = user.upload_link(file_for("", MIB)).await.unwrap();
    let socket = begin_upload(files, &link).await;
    eventually("a part is on the disk", async || !site.files().is_empty()).await;
    drop(socket);

    eventually("no file is left", async || site.files().is_empty()).await;
    eventually("the quota is free again", async || user.upload_link(file_for("", MIB)).await.is_ok()).await;
    assert_refused(user.download_link(&link.attachment.unwrap()).await, NotFound);
}

async fn only_an_unused_link_can_be_given_up(site: Site) {
    let (files, mut user) = (site.desk.uc1.files(), site.desk.uc1.login("C1").await);
    let give_up = async |link: &Link| Admin::new(files.0).request(Method::DELETE, &link.path).send().await.unwrap();
    let unused = user.upload_link(file_for("", MIB)).await.unwrap();
    let download = user.download_link(unused.attachment.as_ref().unwrap()).await.unwrap();
    assert_eq!(give_up(&download).await.status(), 403);
    assert_eq!(give_up(&unused).await.status(), 204);

    let used = user.upload_link(file_for("", MIB)).await.unwrap();
    assert_eq!(files.put(&used.path, &content(MIB)).await.status(), 200);
    assert_eq!(give_up(&used).await.status(), 409);
    assert!(files.download(&mut user, &used.attachment.unwrap()).await == content(MIB));
}

async fn attachments_can_be_turned_off(site: Site) {
    assert_refused(site.desk.uc1.login("C1").await.upload_link(file_for("", 0)).await, Forbidden);
}
