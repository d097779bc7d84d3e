//! A chart's metadata, and the containers in rendered manifests. No I/O.
