//! A record as it is stored: JSON, gzipped, in base64.

use std::io::{self, Read, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::read::MultiGzDecoder;
use flate2::write::GzEncoder;
use go_yaml::{MAX_DEPTH, height};

use super::Record;
use crate::error::Error;

/// This is the most that the API server lets a Secret or a ConfigMap hold.
const MAX_BYTES: usize = 1 << 20;
/// A new record leaves this much room for its final status and the times of its hooks.
const HEADROOM: usize = 2 << 10;
const MAX_JSON_BYTES: usize = 128 << 20;
const GZIP_MAGIC: [u8; 3] = [0x1f, 0x8b, 0x08];

pub(crate) struct Payload(pub(super) String);

impl Payload {
    /// Encodes a record that is about to be created, refusing one that could not be completed or read back.
    pub(crate) async fn of_new(record: &Record) -> Result<Self, Error> {
        if height(record.config.as_value()).max(height(&record.chart["values"])) > MAX_DEPTH {
            return Err(Error::TooDeep(MAX_DEPTH));
        }
        Self::within(record, HEADROOM).await
    }

    pub(super) async fn of(record: &Record) -> Result<Self, Error> {
        Self::within(record, 0).await
    }

    async fn within(record: &Record, headroom: usize) -> Result<Self, Error> {
        let record = record.clone();
        let encoded =
            tokio::task::spawn_blocking(move || encode(&record, MAX_BYTES - headroom)).await?;
        let text = encoded.map_err(|error| Error::Internal(error.to_string()))?;
        match text.len() + headroom {
            bytes if bytes > MAX_BYTES => Err(Error::TooLarge { bytes }),
            _ => Ok(Self(text)),
        }
    }
}

/// Helm always compresses as hard as it can, which is slow. We do so only if the record would not fit otherwise.
fn encode(record: &Record, limit: usize) -> io::Result<String> {
    let json = serde_json::to_vec(record)?;
    if json.len() > MAX_JSON_BYTES {
        return Err(io::Error::other(
            "the record is larger than 128 MiB before compression",
        ));
    }
    let compress = |level| {
        let mut encoder = GzEncoder::new(Vec::new(), level);
        encoder.write_all(&json)?;
        Ok(BASE64_STANDARD.encode(encoder.finish()?))
    };
    let quick: String = compress(Compression::new(4))?;
    if quick.len() <= limit {
        Ok(quick)
    } else {
        compress(Compression::best())
    }
}

pub(super) fn from_base64(text: &[u8]) -> Result<Vec<u8>, &'static str> {
    BASE64_STANDARD.decode(text).map_err(|_| "it is not base64")
}

/// The error says what is wrong without quoting the record.
pub(super) fn decode(text: &[u8]) -> Result<Record, String> {
    let mut json = from_base64(text)?;
    if json.starts_with(&GZIP_MAGIC) {
        // Gzip ends with the size of its content.
        let size = json.last_chunk().copied().map_or(0, u32::from_le_bytes);
        let mut plain = Vec::with_capacity(MAX_JSON_BYTES.min(size as usize));
        let mut decoder = MultiGzDecoder::new(json.as_slice()).take(MAX_JSON_BYTES as u64 + 1);
        decoder
            .read_to_end(&mut plain)
            .map_err(|error| error.to_string())?;
        if decoder.limit() == 0 {
            return Err("it unpacks to more than 128 MiB".to_owned());
        }
        json = plain;
    }
    serde_json::from_slice(&json)
        .map_err(|error| format!("its JSON is not a release at column {}", error.column()))
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use serde_json::json;

    use super::*;
    use crate::status::Status;

    #[test]
    fn reads_plain_json_and_keeps_what_later_helms_add() {
        let json = json!({"version": 3, "info": {"deleted": "", "status": "deployed", "rollback_revision": 1}, "new": 1});
        let record = decode(BASE64_STANDARD.encode(json.to_string()).as_bytes()).unwrap();
        let again = decode(encode(&record, MAX_BYTES).unwrap().as_bytes()).unwrap();
        assert_eq!((again.version, again.info.status), (3, Status::Deployed));
        assert_eq!(again.info.unknown["rollback_revision"], 1);
    }

    #[test]
    fn a_damaged_record_is_not_quoted() {
        let damaged = BASE64_STANDARD.encode(r#"{"version": "hunter2"}"#);
        let problem = decode(damaged.as_bytes()).err().unwrap();
        assert!(problem.contains("not a release"), "{problem}");
        assert!(!problem.contains("hunter2"), "{problem}");
    }

    #[tokio::test]
    async fn whatever_depth_is_written_can_be_read() {
        let nested = |levels| {
            let values = (0..levels).fold(json!(1), |inner, _| json!({"a": inner}));
            Record {
                chart: Arc::new(json!({"values": values})),
                ..Record::default()
            }
        };
        let payload = Payload::of_new(&nested(MAX_DEPTH)).await.unwrap();
        assert!(decode(payload.0.as_bytes()).is_ok());
        assert!(matches!(
            Payload::of_new(&nested(MAX_DEPTH + 1)).await,
            Err(Error::TooDeep(_))
        ));
    }
}
