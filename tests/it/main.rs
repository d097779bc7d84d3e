//! End-to-end tests of the built program. Those marked `ignore` need real tools, and fail without them.

mod kind;
mod relay;
mod support;
