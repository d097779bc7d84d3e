//! The command that a script ends by running.

use super::word::Word;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Handoff {
    pub words: Vec<Word>,
    /// Where the script changes to first, in order.
    pub folders: Vec<String>,
    /// Nothing that comes before can create, replace or skip the command.
    pub is_certain: bool,
}
