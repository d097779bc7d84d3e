//! What a container of the image is started with.

use std::str::FromStr;
use std::time::Duration;

use super::template::Template;

#[derive(Debug, Clone, Default)]
pub struct Launch {
    /// In place of the image's.
    pub entrypoint: Option<String>,
    /// In place of the image's, unless there are none.
    pub args: Vec<String>,
    /// Of two with one name, the last wins.
    pub env: Vec<Variable>,
}

/// One that Docker can read from a line of a file.
#[derive(Debug, Clone)]
pub struct Variable {
    pub name: String,
    pub value: String,
}

/// It must exit with 0.
#[derive(Debug, Clone)]
pub struct ImageCommand {
    pub launch: Launch,
    pub prints: Option<Template>,
    pub within: Duration,
}

impl Variable {
    /// The error never quotes the value.
    pub fn new(name: &str, value: &str) -> Result<Self, String> {
        let is_name_char = |c: char| c.is_ascii_alphanumeric() || "_.-".contains(c);
        if name.is_empty() || !name.chars().all(is_name_char) {
            return Err("a variable's name has only letters, digits, `_`, `.` and `-`".into());
        }
        if value.contains(['\n', '\r', '\0']) {
            return Err(format!("the value of {name} has to be on one line"));
        }
        Ok(Self {
            name: name.into(),
            value: value.into(),
        })
    }
}

impl FromStr for Variable {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, value) = text.split_once('=').ok_or("write NAME=VALUE")?;
        Self::new(name, value)
    }
}
