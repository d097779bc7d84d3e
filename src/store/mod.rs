//! Verified, bounded bytes from a registry, layout, archive or daemon, and writes to a registry.
