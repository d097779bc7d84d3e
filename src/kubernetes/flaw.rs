//! One thing that is wrong with a field of an object.

use crate::yaml::FieldPath;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Weight {
    /// The object is refused, or never works.
    Certain,
    /// It depends on the cluster, or is likely a slip.
    Suspected,
    /// There is nothing to judge the field by.
    Unchecked,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Flaw {
    pub field: FieldPath,
    pub weight: Weight,
    /// It is the field's name that is wrong, whatever its value.
    pub is_in_name: bool,
    /// Reads on from the field's name. It quotes no value that may be secret.
    pub complaint: String,
    pub remedy: String,
}

impl Flaw {
    /// It is certain, until `weighing` says otherwise.
    pub fn new(field: FieldPath, complaint: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self {
            field,
            weight: Weight::Certain,
            is_in_name: false,
            complaint: complaint.into(),
            remedy: remedy.into(),
        }
    }

    #[must_use]
    pub fn weighing(self, weight: Weight) -> Self {
        Self { weight, ..self }
    }
}
