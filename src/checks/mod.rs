//! Pure functions from a release and a policy to results.
