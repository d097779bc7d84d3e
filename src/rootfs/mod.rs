//! Layers applied in order, and path lookup as the kernel does it.
