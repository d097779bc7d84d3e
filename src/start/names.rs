//! Long lists of names, each written as one string.

/// `list` has a space between its names.
pub fn is_listed(list: &str, name: &str) -> bool {
    list.split(' ').any(|listed| listed == name)
}
