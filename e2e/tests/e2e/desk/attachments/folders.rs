//! Folders that the centers do not share, and files that cannot be deleted.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use deskwire_e2e::{Admin, Cluster, Node, eventually, file_for};
use reqwest::{Method, Response};

use super::*;

fn own_folder(node: &Node) -> PathBuf {
    node.directory().join("deskwire-data/attachments")
}

async fn erase(admin: &Admin, uid: &str) -> Response {
    admin.request(Method::DELETE, &format!("/v1/users/{uid}")).bearer_auth(&admin.key).send().await.unwrap()
}

/// The body of a 503 that says when to try again.
async fn unavailable(response: Response) -> String {
    assert_eq!(response.status(), 503);
    assert!(response.headers().contains_key("retry-after"));
    response.text().await.unwrap()
}

#[tokio::test]
async fn a_center_with_another_folder_says_so_and_reports_no_erasure() {
    let cluster = Cluster::start().await;
    let Desk { uc1, uc2, .. } = cluster.desk();
    let mut user = uc1.login("C1").await;
    let attachment = uc1.files().upload(&mut user, "", b"log").await;
    uc2.files().upload(&mut uc2.login("C2").await, "", b"other").await;
    let link = user.download_link(&attachment).await.unwrap();
    assert!(unavailable(uc2.files().get(&link.path).await).await.contains("do not share"));
    cluster.uc2.logs("do not share").await;

    let file = own_folder(&cluster.uc1).join(&attachment.attachment_id);
    let refusal = erase(&cluster.uc2.admin(), "C1").await;
    // The center that has the file may have come to it first.
    assert!(!file.exists() || unavailable(refusal).await.contains("do not share"));
    assert_eq!(erase(&cluster.uc1.admin(), "C1").await.status(), 200);
    assert!(!file.exists());
    assert_eq!(erase(&cluster.uc2.admin(), "C1").await.status(), 200);
}

#[tokio::test]
async fn a_lost_folder_holds_up_an_erasure_until_its_mark_is_made_again() {
    let site = Site::standalone(json!({})).started().await;
    let Desk { uc1, admin, .. } = &site.desk;
    uc1.files().upload(&mut uc1.login("C1").await, "", b"log").await;
    fs::remove_dir_all(&site.attachments).unwrap();
    uc1.files().upload(&mut uc1.login("C2").await, "", b"other").await;

    let refusal = unavailable(erase(admin, "C1").await).await;
    let mark = refusal.split('`').find(|quoted| quoted.starts_with("marks/")).unwrap();
    fs::write(site.attachments.join(mark), "").unwrap();
    assert_eq!(erase(admin, "C1").await.status(), 200);
}

#[tokio::test]
async fn a_copy_of_a_folder_stands_in_for_it() {
    let mut site = Site::cluster(json!({})).await.started().await;
    let uc1 = site.desk.uc1.clone();
    let attachment = uc1.files().upload(&mut uc1.login("C1").await, "", b"log").await;
    let copy = site.attachments.with_file_name("restored");
    assert!(Command::new("cp").arg("-R").args([&site.attachments, &copy]).status().unwrap().success());
    let uc2 = &mut site.parts().0.uc2;
    uc2.terminate().await;
    uc2.configure(json!({ "attachment_store": copy }));
    uc2.start().await;

    assert_eq!(erase(&uc2.admin(), "C1").await.status(), 200);
    assert!(!copy.join(attachment.attachment_id).exists());
}

#[tokio::test]
async fn records_without_a_mark_or_an_owner_are_erased() {
    let mut site = Site::cluster(json!({})).await.started().await;
    let stored = r#"{"attachment_id":"a","size":"3","from":"C1","to":"","account":"C1","state":"sent"}"#;
    let gone = r#"{"attachment_id":"b","state":"gone"}"#;
    ["a", "b"].into_iter().for_each(|id| fs::write(site.attachments.join(id), "log").unwrap());
    let infra = &site.parts().0.infra;
    infra.ask_redis::<()>(&format!("HSET deskwire:attachments a {stored} b {gone}")).await;
    infra.ask_redis::<()>("HSET deskwire:attachments:of:C1 a 3").await;
    infra.ask_redis::<()>("ZADD deskwire:attachments:due 0 b").await;

    assert_eq!(erase(&site.desk.admin, "C1").await.status(), 200);
    assert!(site.files().is_empty());
}

#[tokio::test]
async fn a_folder_that_cannot_be_written_asks_for_another_try_on_the_same_link() {
    let site = Site::standalone(json!({})).started().await;
    let (files, mut user) = (site.desk.uc1.files(), site.desk.uc1.login("C1").await);
    let link = user.upload_link(file_for("", 3)).await.unwrap();
    fs::write(&site.attachments, "in the way").unwrap();
    unavailable(files.put(&link.path, b"log").await).await;

    fs::remove_file(&site.attachments).unwrap();
    assert_eq!(files.put(&link.path, b"log").await.status(), 200);
}

on_each_site!(settings: { "send_rate_limit": 0 }, files_that_cannot_be_deleted_hold_up_no_others);

async fn files_that_cannot_be_deleted_hold_up_no_others(mut site: Site) {
    let Desk { uc1, admin, .. } = site.desk.clone();
    let (mut holder, mut other) = (uc1.login("C1").await, uc1.login("C2").await);
    // More than a page of them. A folder in a file's place cannot be unlinked, even by root.
    let mut held = Vec::new();
    for _ in 0..101 {
        let attachment = holder.upload_link(file_for("", 1)).await.unwrap().attachment.unwrap();
        held.push(site.attachments.join(attachment.attachment_id));
    }
    held.iter().for_each(|file| fs::create_dir_all(file).unwrap());
    uc1.files().upload(&mut other, "", b"erased").await;
    uc1.files().upload(&mut uc1.login("C3").await, "", b"never sent").await;

    assert_eq!(erase(&admin, "C1").await.status(), 503);
    assert_eq!(erase(&admin, "C2").await.status(), 200);
    assert_eq!(site.files().len(), held.len() + 1);
    site.wake_after(25 * 3600).await;
    eventually("the file that was never sent is gone", async || site.files().len() == held.len()).await;

    unavailable(erase(&admin, "C1").await).await;
    held.iter().for_each(|file| fs::remove_dir(file).unwrap());
    eventually("the erasure is complete", async || erase(&admin, "C1").await.status() == 200).await;
}
