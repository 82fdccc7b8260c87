//! Links that carry their own proof, so that an `<img>` or a plain `curl` can use them.

use std::time::{Duration, SystemTime};

use deskwire_schemas::v1::{Attachment, Error, Link};
use deskwire_schemas::{ErrorCode, unix_ms};
use deskwire_store::steps::attachment::LinkKey;
use hmac::{Hmac, KeyInit, Mac};
use serde::Deserialize;
use sha2::Sha256;

const LIFE: Duration = Duration::from_secs(15 * 60);

#[derive(Clone, Copy)]
pub enum Purpose {
    Upload = 1,
    Download = 2,
}

/// A link's query.
#[derive(Deserialize)]
pub struct Proof {
    expires: u64,
    signature: String,
}

pub fn sign(key: &LinkKey, purpose: Purpose, attachment: Attachment) -> Link {
    let (id, expires_at) = (&attachment.attachment_id, unix_ms(SystemTime::now() + LIFE));
    let signature = hex::encode(mac(key, purpose, id, expires_at).finalize().into_bytes());
    let path = format!("/files/{id}?expires={expires_at}&signature={signature}");
    Link { attachment: Some(attachment), path, expires_at, port: 0 }
}

impl Proof {
    pub fn check(&self, key: &LinkKey, purpose: Purpose, id: &str, now: SystemTime) -> Result<(), Error> {
        let signature = hex::decode(&self.signature).unwrap_or_default();
        if mac(key, purpose, id, self.expires).verify_slice(&signature).is_err() {
            Err(ErrorCode::Forbidden.because("this link was not made for that"))
        } else if self.expires < unix_ms(now) {
            Err(ErrorCode::Forbidden.because("this link has expired; ask for a new one"))
        } else {
            Ok(())
        }
    }
}

fn mac(key: &LinkKey, purpose: Purpose, id: &str, expires_at: u64) -> Hmac<Sha256> {
    let mac = Hmac::new_from_slice(key.0.as_bytes()).expect("a key may have any length");
    Mac::chain_update(mac, format!("{} {expires_at} {id}", purpose as u8))
}

#[test]
fn a_link_serves_one_purpose_until_it_expires() {
    let (key, now) = (LinkKey("key".into()), SystemTime::now());
    let link = sign(&key, Purpose::Download, Attachment { attachment_id: "a".into(), ..Default::default() });
    let axum::extract::Query::<Proof>(proof) = axum::extract::Query::try_from_uri(&link.path.parse().unwrap()).unwrap();
    assert_eq!(proof.check(&key, Purpose::Download, "a", now), Ok(()));
    assert!(proof.check(&key, Purpose::Upload, "a", now).is_err());
    assert!(proof.check(&key, Purpose::Download, "b", now).is_err());
    assert!(proof.check(&key, Purpose::Download, "a", now + 2 * LIFE).unwrap_err().message.contains("expired"));
}
