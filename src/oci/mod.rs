//! References, digests, platforms and manifests. No I/O.
