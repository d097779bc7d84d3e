//! The way from the top of a document to one of its fields.

use std::fmt;

use serde_json::Value;

/// Shown as `spec.containers[0].name`.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct FieldPath(Vec<Step>);

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Step {
    Key(String),
    Item(usize),
}

impl FieldPath {
    /// From keys with dots between them.
    pub fn of(keys: &str) -> Self {
        Self(keys.split('.').map(|key| Step::Key(key.into())).collect())
    }

    #[must_use]
    pub fn key(&self, key: &str) -> Self {
        self.then(Step::Key(key.to_owned()))
    }

    #[must_use]
    pub fn item(&self, place: usize) -> Self {
        self.then(Step::Item(place))
    }

    fn then(&self, step: Step) -> Self {
        Self(self.0.iter().cloned().chain([step]).collect())
    }

    pub(super) fn prepend(&mut self, step: Step) {
        self.0.insert(0, step);
    }

    pub fn is_top(&self) -> bool {
        self.0.is_empty()
    }

    /// Null where the document has no such field.
    pub fn read<'a>(&self, document: &'a Value) -> &'a Value {
        self.0.iter().fold(document, |value, step| match step {
            Step::Key(key) => &value[key],
            Step::Item(place) => &value[place],
        })
    }
}

impl fmt::Display for FieldPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (depth, step) in self.0.iter().enumerate() {
            match step {
                Step::Item(place) => write!(f, "[{place}]")?,
                Step::Key(key) if key.contains('.') => write!(f, "[{key}]")?,
                Step::Key(key) if depth == 0 => f.write_str(key)?,
                Step::Key(key) => write!(f, ".{key}")?,
            }
        }
        Ok(())
    }
}
