use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::Value;

use crate::{
    Object,
    object::{entries, spelling},
};

impl Object {
    /// The object as the server stores it: a Secret's `stringData` is moved into `data`.
    pub(crate) fn stored_form(&self) -> Value {
        let mut value = self.value().clone();
        if self.reference().is("", "Secret")
            && (value["data"].is_null() || value["data"].is_object())
        {
            let texts = value
                .as_object_mut()
                .and_then(|fields| fields.remove("stringData"))
                .unwrap_or_default();
            for (key, text) in entries(&texts) {
                value["data"][key] = BASE64_STANDARD.encode(spelling(text)).into();
            }
        }
        value
    }
}
