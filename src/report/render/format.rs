//! The formats that a user can ask for.

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
    Markdown,
    Junit,
    Sarif,
    Github,
    Intoto,
    Html,
}
