#![cfg(test)]

mod answers;
mod certificates;
mod helm;
mod hosting;
mod limits;
mod mutation;
mod properties;

use std::sync::LazyLock;

use go_template::{Error, Functions, MissingKey, Renderer, Template, Templates, json};

/// What every case sees as its dot.
const DATA: &str = include_str!("cases/data.json");

static SPRIG: LazyLock<Functions> = LazyLock::new(Functions::sprig);

/// Renders `text` as a file, under the name that Helm's recorded answers give it.
fn render_within(steps: usize, text: &[u8]) -> Result<Vec<u8>, Error> {
    let mut templates = Templates::default();
    templates.add(&Template::parse("gotpl", text, &SPRIG)?);
    let mut renderer = Renderer::new(&templates, &SPRIG)
        .missing_key(MissingKey::Zero)
        .steps(steps);
    renderer.render("gotpl", &json::decode(DATA.as_bytes())?)
}

fn render(text: &str) -> Result<String, Error> {
    render_within(go_template::limits::STEPS, text.as_bytes())
        .map(|output| String::from_utf8(output).unwrap())
}
