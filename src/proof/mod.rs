//! Runs a release in a cluster and judges what it does.
