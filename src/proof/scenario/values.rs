//! Merging values as Helm merges them.

use std::path::Path;

use serde_json::{Map, Value};

use crate::fault::{Fault, Result};
use crate::limits::{Limit, Limits};
use crate::policy::format::Values;
use crate::{files, yaml};

type Fields = Map<String, Value>;

/// The last set wins. The result names no files.
pub fn merge<'a>(sets: impl IntoIterator<Item = &'a Values>, limits: &Limits) -> Result<Values> {
    let mut merged = Fields::new();
    for set in sets {
        for file in &set.files {
            for document in read(file, limits)? {
                merge_into(&mut merged, document);
            }
        }
        merge_into(&mut merged, set.inline.clone());
    }
    Ok(Values {
        files: Vec::new(),
        inline: merged,
    })
}

/// The documents of a file that are not empty.
fn read(file: &Path, limits: &Limits) -> Result<Vec<Fields>> {
    let text = files::read_text(file, Limit::FileSize, limits)?;
    let documents = yaml::documents::<Option<Fields>>(&text)
        .map_err(|why| Fault::unknown(why).about(file.display()))?;
    Ok(documents.into_iter().flatten().collect())
}

/// Maps are merged key by key. Anything else in `top` replaces what `base` has.
pub fn merge_into(base: &mut Fields, top: Fields) {
    for (key, value) in top {
        match (base.get_mut(&key), value) {
            (Some(Value::Object(base)), Value::Object(top)) => merge_into(base, top),
            (_, value) => {
                base.insert(key, value);
            }
        }
    }
}
