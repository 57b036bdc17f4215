use std::fs;
use std::path::{Path, PathBuf};

use helm_source::{ChartRef, Error};
use pgp::composed::{KeyType, SecretKeyParamsBuilder, SignedPublicKey};
use pgp::ser::Serialize;

use crate::machine::{Machine, chart, web, web_in};
use crate::registry::Registry;
use crate::server::Server;

/// A machine with the key pair `secret.gpg` and `public.gpg`.
fn publisher() -> Machine {
    let mut parameters = SecretKeyParamsBuilder::default();
    parameters
        .key_type(KeyType::Ed25519Legacy)
        .can_certify(true)
        .can_sign(true)
        .primary_user_id("Publisher".into());
    let key = parameters
        .build()
        .unwrap()
        .generate(&mut rand::rng())
        .unwrap();
    let machine = Machine::new();
    machine.write("secret.gpg", key.to_bytes().unwrap());
    machine.write("public.gpg", SignedPublicKey::from(key).to_bytes().unwrap());
    machine
}

fn sign(publisher: &Machine) -> PathBuf {
    web("1.0.0").write(publisher.path(""));
    publisher.helm(&[
        "package",
        "web",
        "--sign",
        "--key",
        "Publisher",
        "--keyring",
        "secret.gpg",
    ]);
    publisher.path("web-1.0.0.tgz")
}

fn verified(reference: ChartRef, keyring: &Path) -> ChartRef {
    ChartRef {
        verify: true,
        keyring: Some(keyring.to_owned()),
        ..reference
    }
}

#[tokio::test]
async fn only_the_signed_archive_under_its_own_name_passes() {
    let mut machine = publisher();
    let (archive, keyring) = (sign(&machine), machine.path("public.gpg"));
    let reference = verified(chart(&archive), &keyring);
    assert_eq!(machine.version(&reference).await, "1.0.0");

    machine.write("gnupg/pubring.gpg", fs::read(&keyring).unwrap());
    machine.set("GNUPGHOME", machine.path("gnupg"));
    assert_eq!(
        machine
            .version(&ChartRef {
                keyring: None,
                ..reference.clone()
            })
            .await,
        "1.0.0"
    );

    machine
        .refuses(
            &verified(chart(&archive), &publisher().path("public.gpg")),
            "no key in",
        )
        .await;
    machine
        .refuses(
            &verified(chart(&archive), &machine.write("empty.kbx", "KBXf")),
            "gpg --export",
        )
        .await;
    machine
        .refuses(
            &verified(chart(machine.path("web")), &keyring),
            "only an archive",
        )
        .await;

    let provenance = fs::read_to_string(machine.path("web-1.0.0.tgz.prov")).unwrap();
    let renamed = verified(
        chart(machine.write("web-2.0.0.tgz", fs::read(&archive).unwrap())),
        &keyring,
    );
    machine.refuses(&renamed, "no provenance file").await;
    machine.write("web-2.0.0.tgz.prov", &provenance);
    machine
        .refuses(&renamed, "does not cover web-2.0.0.tgz")
        .await;
    machine.write("web-2.0.0.tgz.prov", provenance.replace("1.0.0", "2.0.0"));
    machine.refuses(&renamed, "has been altered").await;

    machine.write(
        "web-1.0.0.tgz",
        web("1.0.0").values("message: swapped\n").archive(),
    );
    machine
        .refuses(&reference, "does not cover web-1.0.0.tgz")
        .await;
}

#[tokio::test]
async fn a_cached_chart_is_still_verified() {
    let (machine, server) = (publisher(), Server::start());
    server.publish_archive(&fs::read(sign(&machine)).unwrap());
    let pin = machine.resolve(&web_in(&server.url, "")).await.pin;
    let reference = verified(web_in(&server.url, ""), &machine.path("public.gpg"));
    assert!(matches!(
        machine.process().pinned(&reference, &pin).await,
        Err(Error::Unverified { .. })
    ));

    server.put(
        "/web-1.0.0.tgz.prov",
        fs::read(machine.path("web-1.0.0.tgz.prov")).unwrap(),
    );
    machine.process().pinned(&reference, &pin).await.unwrap();
    server.seen();
    machine.process().pinned(&reference, &pin).await.unwrap();
    assert!(server.paths().is_empty());

    let stranger = publisher();
    let distrusting = verified(reference, &stranger.path("public.gpg"));
    assert!(matches!(
        machine.process().pinned(&distrusting, &pin).await,
        Err(Error::Unverified { .. })
    ));
}

#[tokio::test]
async fn a_registry_carries_the_signature_as_a_layer() {
    let (machine, registry) = (publisher(), Registry::open());
    registry.push_file(&sign(&machine));
    registry.push(&web("2.0.0"));
    let keyring = machine.path("public.gpg");

    assert_eq!(
        machine
            .version(&verified(registry.web("^1"), &keyring))
            .await,
        "1.0.0"
    );
    machine
        .refuses(
            &verified(registry.web("^2"), &keyring),
            "no provenance file",
        )
        .await;
}

/// The fixtures are from `gpg`: a signature by an RSA subkey, and four exports of its key.
#[tokio::test]
async fn a_key_counts_until_it_expires_or_is_revoked() {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures");
    let machine = Machine::new();
    let by = |keyring: &str| {
        verified(
            chart(fixtures.join("web-1.0.0.tgz")),
            &fixtures.join(keyring),
        )
    };

    assert_eq!(machine.version(&by("current.asc")).await, "1.0.0");
    machine.refuses(&by("expired.asc"), "has expired").await;
    machine
        .refuses(&by("revoked.asc"), "has been revoked")
        .await;
    machine
        .refuses(&by("subkey-revoked.asc"), "has been revoked")
        .await;
}
