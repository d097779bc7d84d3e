//! From the file's format to a valid policy, refusing one that cannot mean what it says.

mod proofs;
mod sections;
mod validator;
mod whole;
