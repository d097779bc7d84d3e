//! Results, the verdict, the versioned format and its renderers.
