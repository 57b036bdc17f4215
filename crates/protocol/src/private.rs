//! State that Terraform keeps for a resource and shows to nobody.

use std::borrow::Cow;
use std::io::{self, Read};

use anyhow::{Context, Result, bail};
use flate2::Compression;
use flate2::read::{GzDecoder, GzEncoder};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};

/// Larger JSON is compressed. It lists many objects then, and shrinks to about a third.
const MAX_PLAIN_BYTES: usize = 8 << 10;
/// No JSON starts with these bytes.
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

/// A resource's private state, stored as JSON with its version. Where there is none, it is the default.
pub trait Private: Serialize + DeserializeOwned + Default + Send + Sync + 'static {
    /// Raising it takes a step in [`Self::upgrade`].
    const VERSION: u32;

    /// Turns what was stored at `version` into the form of the next version.
    fn upgrade(version: u32, _stored: &mut serde_json::Value) -> Result<()> {
        bail!("There is no upgrade from version {version} of the private state")
    }
}

impl Private for () {
    const VERSION: u32 = 0;
}

/// The stored form. Later releases must be able to read it, so fields are only ever added.
#[derive(Serialize, Deserialize)]
struct Envelope<'a> {
    version: u32,
    #[serde(borrow)]
    data: &'a RawValue,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    derived: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    derived_in_plan: Option<Vec<String>>,
}

/// The arguments that are not set, and hold the value of the output of the same name.
#[derive(Debug, Default)]
pub(crate) struct Derived {
    pub(crate) stored: Vec<String>,
    /// Passed from the plan of an update to its apply. The configuration that the apply gets cannot
    /// tell, since `ignore_changes` may have set an argument that it leaves out.
    pub(crate) planned: Option<Vec<String>>,
}

pub(crate) fn seal<P: Private>(private: &P, derived: Derived) -> Result<Vec<u8>> {
    let data = &to_raw_value(private)?;
    let json = serde_json::to_vec(&Envelope {
        version: P::VERSION,
        data,
        derived: derived.stored,
        derived_in_plan: derived.planned,
    })?;
    if json.len() <= MAX_PLAIN_BYTES {
        return Ok(json);
    }
    Ok(read_all(GzEncoder::new(&json[..], Compression::default()))?)
}

fn decompressed(stored: &[u8]) -> io::Result<Cow<'_, [u8]>> {
    if stored.starts_with(&GZIP_MAGIC) {
        read_all(GzDecoder::new(stored)).map(Cow::Owned)
    } else {
        Ok(stored.into())
    }
}

fn read_all(mut reader: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub(crate) fn open<P: Private>(stored: &[u8]) -> Result<(P, Derived)> {
    const DAMAGED: &str = "The resource's private state is damaged\n\
        Restore the state from a backup, or remove the resource from it and import it again.";
    if stored.is_empty() {
        return Ok(Default::default());
    }
    let json = decompressed(stored).context(DAMAGED)?;
    let envelope: Envelope<'_> = serde_json::from_slice(&json).context(DAMAGED)?;
    let upgraded = upgrade(
        envelope.data.get(),
        envelope.version,
        P::VERSION,
        P::upgrade,
    )?;
    Ok((
        serde_json::from_str(&upgraded).context(DAMAGED)?,
        Derived {
            stored: envelope.derived,
            planned: envelope.derived_in_plan,
        },
    ))
}

/// Takes stored JSON from version `from` to version `to`, one step at a time.
pub(crate) fn upgrade(
    json: &str,
    from: u32,
    to: u32,
    step: fn(u32, &mut serde_json::Value) -> Result<()>,
) -> Result<Cow<'_, str>> {
    if from == to {
        return Ok(json.into());
    }
    if from > to {
        bail!(
            "The state was written by a newer release of the provider\nUpgrade the provider to go on."
        );
    }
    let mut stored = serde_json::from_str(json)?;
    (from..to).try_for_each(|version| step(version, &mut stored))?;
    Ok(stored.to_string().into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
    struct Names {
        names: Vec<String>,
    }

    impl Private for Names {
        const VERSION: u32 = 2;

        fn upgrade(version: u32, stored: &mut serde_json::Value) -> Result<()> {
            *stored = match version {
                0 => serde_json::json!([stored]),
                _ => serde_json::json!({ "names": stored }),
            };
            Ok(())
        }
    }

    #[test]
    fn an_old_version_goes_through_every_step() {
        let (private, _) = open::<Names>(br#"{"version":0,"data":"web"}"#).unwrap();
        assert_eq!(private.names, ["web"]);
    }

    #[test]
    fn a_large_state_is_compressed() {
        let names = (0..2000).map(|number| format!("object-{number}"));
        let private = Names {
            names: names.collect(),
        };
        let stored = seal(&private, Derived::default()).unwrap();
        assert!(stored.len() < MAX_PLAIN_BYTES, "{}", stored.len());
        assert_eq!(open::<Names>(&stored).unwrap().0, private);
        let error = open::<Names>(&stored[..100]).unwrap_err();
        assert!(error.to_string().contains("damaged"));
    }

    #[test]
    fn a_newer_version_is_refused() {
        let error = open::<Names>(br#"{"version":3,"data":{"names":[]}}"#).unwrap_err();
        assert!(error.to_string().contains("newer release"));
    }
}
