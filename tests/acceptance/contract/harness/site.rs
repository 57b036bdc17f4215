//! Where one resource takes effect, as plain reads and edits by hand see it.

use std::ops::Deref;

use serde_json::{Value, json};
use testbed::{Access, Namespace, wait_until};

use super::{Block, objects};
use crate::contract::rows::{Field, Row};

/// The values that a row's field takes in the course of a test.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Setting {
    /// What the object's owner had set before a patch came.
    Original,
    First,
    Second,
    ByHand,
}

impl Setting {
    const ALL: [Self; 4] = [Self::Original, Self::First, Self::Second, Self::ByHand];
}

/// A unique name, which also stands for the namespace of that name.
pub(crate) struct Site {
    pub(crate) row: &'static Row,
    namespace: Namespace,
    serial: u32,
}

impl Site {
    pub(crate) fn new(row: &'static Row) -> Self {
        let site = Self {
            row,
            namespace: Namespace::reserve("contract"),
            serial: rand::random_range(100_000..1_000_000),
        };
        (row.prepare)(&site);
        site
    }

    pub(crate) fn name(&self) -> &str {
        self.namespace.name()
    }

    pub(crate) fn fill_in(&self, template: &str) -> String {
        template.replace("$name", self.name())
    }

    pub(crate) fn create_namespace(&self) {
        self.apply(objects::namespace(self.name()));
    }

    /// Digits, which fit in a name and in a quantity alike. No other site has the same.
    pub(crate) fn spell(&self, setting: Setting) -> String {
        format!("{}{}", self.serial, setting as u8)
    }

    pub(crate) fn block(&self, setting: Setting) -> Block {
        Block::new(self, setting)
    }

    /// The path in the API of the object that has the row's field.
    pub(crate) fn path(&self) -> String {
        self.path_of(&self.row.field)
    }

    pub(crate) fn object(&self) -> Option<Value> {
        self.read(&self.path())
    }

    pub(crate) fn read(&self, path: &str) -> Option<Value> {
        match self.request("GET", path, None) {
            (200, object) => Some(object),
            (404, _) => None,
            (status, answer) => panic!("reading {path} gave {status}: {answer}"),
        }
    }

    /// A field as JSON text, which is empty if the field or its object is missing.
    pub(crate) fn text_of(&self, field: &Field) -> String {
        let object = self.read(&self.path_of(field)).unwrap_or_default();
        object
            .pointer(field.pointer)
            .map(Value::to_string)
            .unwrap_or_default()
    }

    /// The setting that the cluster has now.
    pub(crate) fn setting(&self) -> Option<Setting> {
        let text = self.text_of(&self.row.field);
        let found: Vec<_> = Setting::ALL
            .into_iter()
            .filter(|setting| text.contains(&self.spell(*setting)))
            .collect();
        assert!(found.len() <= 1, "{found:?} are all in {text}");
        found.first().copied()
    }

    #[track_caller]
    pub(crate) fn assert_has(&self, setting: Setting) {
        assert_eq!(self.setting(), Some(setting));
    }

    /// Gives the row's field the setting [`Setting::ByHand`], as `kubectl edit` would.
    pub(crate) fn edit_by_hand(&self) {
        let (old, new) = (
            self.spell(self.setting().unwrap()),
            self.spell(Setting::ByHand),
        );
        self.edit(|object| {
            let field = object.pointer_mut(self.row.field.pointer).unwrap();
            *field = serde_json::from_str(&field.to_string().replace(&old, &new)).unwrap();
        });
    }

    /// Reads, changes and replaces the object that has the row's field.
    pub(crate) fn edit(&self, change: impl Fn(&mut Value)) {
        wait_until("an edit to meet no conflict", || {
            let mut object = self.object().unwrap();
            change(&mut object);
            let (status, answer) = self.request(
                "PUT",
                &format!("{}?fieldManager=kubectl-edit", self.path()),
                Some(object),
            );
            assert!(matches!(status, 200 | 409), "{answer}");
            status == 200
        });
    }

    /// The UID of an object that exists and is not being deleted.
    pub(crate) fn uid(&self, kind: &str, name: &str) -> Option<Value> {
        let metadata = self.find(kind, name)?["metadata"].take();
        metadata["deletionTimestamp"]
            .is_null()
            .then(|| metadata["uid"].clone())
    }

    /// Deletes the objects at these paths, and waits until they are gone.
    pub(crate) fn delete_by_hand(&self, paths: &[String]) {
        for path in paths {
            self.request(
                "DELETE",
                path,
                Some(json!({"propagationPolicy": "Background"})),
            );
        }
        wait_until("the objects to go", || {
            paths.iter().all(|path| self.read(path).is_none())
        });
    }

    fn path_of(&self, field: &Field) -> String {
        self.fill_in(field.object)
    }
}

impl Deref for Site {
    type Target = Access;

    fn deref(&self) -> &Access {
        &self.namespace
    }
}
