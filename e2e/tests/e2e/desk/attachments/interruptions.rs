//! Transfers that meet a drain, or a store whose reply is lost.

use deskwire_e2e::{Infra, Role, in_time};
use tokio::io::AsyncReadExt;

use super::*;

#[tokio::test]
async fn a_drain_lets_transfers_finish() {
    let mut site = Site::standalone(json!({ "drain_timeout_ms": 60_000 })).started().await;
    let (files, mut user) = (site.desk.uc1.files(), site.desk.uc1.login("C1").await);
    let large = files.upload(&mut user, "", &content(20 * MIB)).await;
    let download = files.get(&user.download_link(&large).await.unwrap().path).await;
    let link = user.upload_link(file_for("", MIB)).await.unwrap();
    let mut upload = begin_upload(files, &link).await;
    eventually("a part is on the disk", async || site.files().len() == 2).await;

    let finish = async {
        user.goodbye().await;
        assert!(download.bytes().await.unwrap() == content(20 * MIB));
        upload.write_all(&content(MIB)[MIB / 2..]).await.unwrap();
        let mut response = String::new();
        in_time("the response", upload.read_to_string(&mut response)).await.unwrap();
        assert!(response.starts_with("HTTP/1.1 200"), "{response}");
    };
    assert!(tokio::join!(site.service_center().terminate(), finish).0.success());

    site.service_center().start().await;
    let mut user = site.desk.uc1.login("C1").await;
    assert!(files.download(&mut user, &link.attachment.unwrap()).await == content(MIB));
}

#[tokio::test]
async fn an_upload_that_outlasts_a_drain_leaves_nothing() {
    let mut site = Site::standalone(json!({ "attachment_quota_bytes": MIB })).started().await;
    let link = site.desk.uc1.login("C1").await.upload_link(file_for("", MIB)).await.unwrap();
    let _upload = begin_upload(site.desk.uc1.files(), &link).await;
    eventually("a part is on the disk", async || !site.files().is_empty()).await;
    assert!(site.service_center().terminate().await.success());

    assert!(site.files().is_empty());
    site.service_center().start().await;
    site.desk.uc1.login("C1").await.upload_link(file_for("", MIB)).await.unwrap();
}

#[tokio::test]
async fn an_upload_whose_last_step_goes_unanswered_leaves_no_record_without_a_file() {
    let infra = Infra::start().await;
    let mut node = infra.node(Role::UserCenter, "uc", json!({ "mode": "im" }));
    let relay = infra.relay_redis(&mut node).await;
    node.start().await;
    node.center().account("C2").await;
    let (files, mut user) = (node.center().files(), node.login("C1").await);
    let link = user.upload_link(file_for("C2", 3)).await.unwrap();

    let lost = in_time("the reply is lost", relay.lose_reply_to(b"\r\nstored\r\n"));
    assert_eq!(tokio::join!(lost, files.put(&link.path, b"log")).1.status(), 503);
    let attachment = link.attachment.unwrap();
    eventually("the record is gone", async || is_refused(&user.download_link(&attachment).await, NotFound)).await;
    let file = node.directory().join("deskwire-data/attachments").join(attachment.attachment_id);
    eventually("the file is gone", async || !file.exists()).await;
}
