//! From the file's format to a valid policy, refusing one that cannot mean what it says.

mod sections;
mod validator;
mod whole;
