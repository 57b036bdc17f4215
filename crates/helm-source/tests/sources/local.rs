use helm_source::{ChartRef, Error};

use crate::machine::{Machine, chart, web, web_in};

#[tokio::test]
async fn a_folder_and_its_archive_are_the_same_chart() {
    let machine = Machine::new();
    let folder = web("1.0.0").write(machine.path("charts"));
    machine.helm(&["package", "charts/web"]);

    let pin = machine.resolve(&chart(&folder)).await.pin;
    assert_eq!(
        machine
            .resolve(&chart(machine.path("web-1.0.0.tgz")))
            .await
            .pin,
        pin
    );
    assert_eq!(
        machine
            .resolve(&web_in(machine.path("charts").to_str().unwrap(), "^1"))
            .await
            .pin,
        pin
    );
    assert!(!machine.path("cache").exists());
}

#[tokio::test]
async fn an_edit_is_seen_at_once_and_stops_a_saved_plan() {
    let machine = Machine::new();
    let reference = chart(web("1.0.0").write(machine.path("")));
    let sources = machine.process();
    let planned = sources.resolve(&reference).await.unwrap().pin;
    assert_eq!(
        sources.pinned(&reference, &planned).await.unwrap().pin,
        planned
    );

    machine.write("web/values.yaml", "message: edited\n");

    assert_ne!(sources.resolve(&reference).await.unwrap().pin, planned);
    assert!(matches!(
        sources.pinned(&reference, &planned).await,
        Err(Error::Changed { local: true, .. })
    ));
}

#[tokio::test]
async fn bad_references_name_their_fault() {
    let machine = Machine::new();
    let folder = web("1.0.0").write(machine.path(""));
    let wrong_version = ChartRef {
        version: Some("2.0.0".into()),
        ..chart(folder)
    };
    for (reference, argument, text) in [
        (chart(""), "chart", "is empty"),
        (
            chart(machine.path("absent")),
            "chart",
            "no chart folder or archive",
        ),
        (
            chart(machine.write("junk.tgz", "junk")),
            "chart",
            "junk.tgz",
        ),
        (
            chart("stable/web"),
            "repository",
            "no repository named \"stable\"",
        ),
        (web_in("https://", ""), "repository", "not a valid URL"),
        (
            web_in("s3://bucket", ""),
            "repository",
            "no Helm plugin downloads s3://",
        ),
        (wrong_version, "version", "that it has: 1.0.0"),
    ] {
        assert_eq!(machine.refuses(&reference, text).await.argument(), argument);
    }
}
