//! One thing that would go wrong at the start of a container.

/// What a problem is about, which decides the check that reports it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Trouble {
    Architecture,
    Command,
    Permission,
    User,
    Libraries,
    CpuLevel,
    PageSize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Certainty {
    Certain,
    /// It depends on the node or the runtime.
    Suspected,
    /// What would settle it could not be read.
    Unread,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Problem {
    pub trouble: Trouble,
    pub certainty: Certainty,
    pub path: String,
    /// The place in the manifest of the layer that holds the file.
    pub layer: Option<usize>,
    pub message: String,
    /// What was expected, and what was found.
    pub contrast: Option<(String, String)>,
    pub remedy: String,
}

impl Problem {
    /// It is certain, until `suspected` or `unread` says otherwise.
    pub(super) fn new(
        trouble: Trouble,
        path: &str,
        message: String,
        remedy: impl Into<String>,
    ) -> Self {
        Self {
            trouble,
            certainty: Certainty::Certain,
            path: path.to_owned(),
            layer: None,
            message,
            contrast: None,
            remedy: remedy.into(),
        }
    }

    pub(super) fn contrast(mut self, expected: impl ToString, found: impl ToString) -> Self {
        self.contrast = Some((expected.to_string(), found.to_string()));
        self
    }

    pub(super) fn in_layer(mut self, layer: usize) -> Self {
        self.layer = Some(layer);
        self
    }

    pub(super) fn suspected(mut self) -> Self {
        self.certainty = Certainty::Suspected;
        self
    }

    pub(super) fn unread(mut self) -> Self {
        self.certainty = Certainty::Unread;
        self
    }
}
