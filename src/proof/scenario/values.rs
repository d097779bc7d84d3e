//! The values that a release is installed with.

use serde_json::{Map, Value};

use crate::fault::{Fault, Result};
use crate::limits::{Limit, Limits};
use crate::policy::format::Values;
use crate::{files, yaml};

type Fields = Map<String, Value>;

#[derive(Debug, Clone, Default)]
pub struct InstallValues {
    /// Each file and each inline map as text, for helm to read by itself. The last wins.
    pub layers: Vec<String>,
    /// What helm will make of them.
    pub merged: Fields,
}

impl InstallValues {
    pub fn read<'a>(sets: impl IntoIterator<Item = &'a Values>, limits: &Limits) -> Result<Self> {
        let mut all = Self::default();
        for set in sets {
            for file in &set.files {
                let text = files::read_text(file, Limit::FileSize, limits)?;
                let documents = yaml::helm_values(&text);
                for document in
                    documents.map_err(|why| Fault::unknown(why).about(file.display()))?
                {
                    merge_into(&mut all.merged, document);
                }
                all.layers.push(text);
            }
            merge_into(&mut all.merged, set.inline.clone());
            all.layers.push(Value::from(set.inline.clone()).to_string());
        }
        Ok(all)
    }

    /// The dotted path of each value that is set.
    pub fn paths(&self) -> Vec<String> {
        paths_in(&self.merged)
    }
}

fn paths_in(fields: &Fields) -> Vec<String> {
    let mut paths = Vec::new();
    for (key, value) in fields {
        match value {
            Value::Object(inner) => {
                paths.extend(paths_in(inner).iter().map(|path| format!("{key}.{path}")));
            }
            _ => paths.push(key.clone()),
        }
    }
    paths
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
