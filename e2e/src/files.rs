//! Attachments' files, over HTTP on a WebSocket port.

use std::net::SocketAddr;

use deskwire_schemas::v1::{Attachment, Upload};
use reqwest::{Method, Response};

use crate::{Admin, Client};

/// Describes a file for a message to `to`.
pub fn file_for(to: &str, size: usize) -> Upload {
    Upload { to: to.into(), name: "printer.log".into(), content_type: "text/plain".into(), size: size as u64 }
}

/// The WebSocket port of a center, or of a proxy in front of some.
#[derive(Clone, Copy)]
pub struct FilePort(pub SocketAddr);

impl FilePort {
    pub async fn put(self, path: &str, content: &[u8]) -> Response {
        Admin::new(self.0).request(Method::PUT, path).body(content.to_vec()).send().await.expect("an HTTP response")
    }

    pub async fn get(self, path: &str) -> Response {
        Admin::new(self.0).request(Method::GET, path).send().await.expect("an HTTP response")
    }

    /// Asks for a link and puts the file there. It is then ready for a message to `to`.
    pub async fn upload(self, sender: &mut Client, to: &str, content: &[u8]) -> Attachment {
        let link = sender.upload_link(file_for(to, content.len())).await.expect("a link");
        let response = self.put(&link.path, content).await.error_for_status().expect("the file is taken");
        response.json().await.expect("an attachment")
    }

    /// Asks for a link and gets the file from there.
    pub async fn download(self, reader: &mut Client, attachment: &Attachment) -> Vec<u8> {
        let link = reader.download_link(attachment).await.expect("a link");
        self.get(&link.path).await.error_for_status().expect("the file").bytes().await.expect("all of it").into()
    }
}
