//! Attachments in S3, against a stand-in that knows the few requests which Deskwire makes.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use axum::extract::{DefaultBodyLimit, Query, State};
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use deskwire_e2e::{Cluster, Infra, eventually, file_for, loopback};
use parking_lot::Mutex;
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;

use super::attachments::{begin_upload, content};
use super::*;

const MIB: usize = 1024 * 1024;

#[derive(Default)]
struct Bucket {
    objects: HashMap<String, Vec<u8>>,
    /// The parts of each multipart upload, by their numbers.
    uploads: HashMap<String, BTreeMap<u32, Bytes>>,
}

async fn answer(
    State(bucket): State<Arc<Mutex<Bucket>>>,
    method: Method,
    uri: Uri,
    Query(query): Query<HashMap<String, String>>,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let (Bucket { objects, uploads }, path) = (&mut *bucket.lock(), uri.path().to_owned());
    assert!(headers["authorization"].to_str().unwrap().contains("Credential=test-key/"));
    let (is_multipart, stamp) =
        (query.contains_key("uploadId"), [("etag", "\"1\""), ("last-modified", "Mon, 04 Jan 2027 00:00:00 GMT")]);
    let reply = match method {
        Method::GET if !objects.contains_key(&path) => return StatusCode::NOT_FOUND.into_response(),
        Method::GET => return (stamp, objects[&path].clone()).into_response(),
        Method::PUT if is_multipart => {
            uploads.get_mut(&path).unwrap().insert(query["partNumber"].parse().unwrap(), body);
            String::new()
        }
        Method::PUT => {
            objects.insert(path, body.into());
            String::new()
        }
        Method::POST if query.contains_key("uploads") => {
            uploads.insert(path, BTreeMap::new());
            "<InitiateMultipartUploadResult><UploadId>1</UploadId></InitiateMultipartUploadResult>".into()
        }
        Method::POST if is_multipart => {
            objects.insert(path.clone(), uploads.remove(&path).unwrap().into_values().flatten().collect());
            "<CompleteMultipartUploadResult><ETag>1</ETag></CompleteMultipartUploadResult>".into()
        }
        Method::DELETE if is_multipart => {
            uploads.remove(&path);
            String::new()
        }
        Method::DELETE => {
            objects.remove(&path);
            String::new()
        }
        _ => panic!("unforeseen: {method} {uri}"),
    };
    (stamp, reply).into_response()
}

#[tokio::test]
async fn files_are_kept_in_a_bucket_and_a_broken_or_erased_one_is_not() {
    let (infra, bucket) = (Infra::start().await, Arc::<Mutex<Bucket>>::default());
    let address = loopback(infra.sandbox.port());
    let routes = axum::Router::new().fallback(answer).layer(DefaultBodyLimit::disable()).with_state(bucket.clone());
    let listener = TcpListener::bind(address).await.unwrap();
    let _serving = AbortOnDropHandle::new(tokio::spawn(axum::serve(listener, routes).into_future()));
    let mut cluster = Cluster::on(infra, json!({ "attachment_store": "s3://desk/east" }));
    for node in [&mut cluster.uc1, &mut cluster.uc2, &mut cluster.sc, &mut cluster.router] {
        // With nothing inherited and both keys given, a node asks nobody else for credentials.
        node.command.env_clear().env("AWS_ENDPOINT_URL", format!("http://{address}")).envs([
            ("AWS_ACCESS_KEY_ID", "test-key"),
            ("AWS_SECRET_ACCESS_KEY", "test-secret"),
            ("AWS_REGION", "us-east-1"),
            ("AWS_ALLOW_HTTP", "true"),
        ]);
    }
    cluster.launch().await;
    let Desk { uc1, uc2, admin, .. } = cluster.desk();
    let mut user = uc1.login("C1").await;

    for size in [10, 6 * MIB] {
        let attachment = uc1.files().upload(&mut user, "", &content(size)).await;
        assert!(bucket.lock().objects.contains_key(&format!("/desk/east/{}", attachment.attachment_id)));
        assert!(uc2.files().download(&mut user, &attachment).await == content(size));
    }
    let socket = begin_upload(uc1.files(), &user.upload_link(file_for("", 12 * MIB)).await.unwrap()).await;
    eventually("the upload has begun", async || !bucket.lock().uploads.is_empty()).await;
    drop(socket);
    eventually("the upload is called off", async || bucket.lock().uploads.is_empty()).await;

    assert_eq!(bucket.lock().objects.len(), 2);
    assert_eq!(admin.delete("/v1/users/C1").await.0, 200);
    assert!(bucket.lock().objects.is_empty());
}
