//! End-to-end tests of the built program. Those marked `ignore` need real tools, and fail without
//! them.

mod audit;
mod chart;
mod companions;
mod differential;
mod formats;
mod gate;
mod git;
mod github;
mod identity;
mod imports;
mod kind;
mod limits;
mod loader;
mod outputs;
mod packages;
mod policy;
mod project;
mod promote;
mod relay;
mod snapshots;
mod sources;
mod start;
mod support;
mod tags;
mod transport;
