//! What real builders write, and what real runtimes make of it.

mod annotations;
mod buildpacks;
mod flux;
mod runtimes;
mod saved;
