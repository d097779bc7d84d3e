//! The ways in which tar spells a number.

use super::errors::malformed;
use crate::fault::Result;

/// Set in the first byte of a header's field that is in base 256.
const BASE_256_FLAG: u8 = 0x80;

/// As PAX records and sparse maps spell it.
pub fn decimal(digits: &[u8]) -> Option<u64> {
    std::str::from_utf8(digits).ok()?.parse().ok()
}

/// A field of a header, in octal or base 256.
pub fn header_number(field: &[u8]) -> Result<u64> {
    let number = match field {
        [first, rest @ ..] if first & BASE_256_FLAG != 0 => base_256(first & !BASE_256_FLAG, rest),
        _ => octal(field),
    };
    number.ok_or_else(|| malformed("a bad number in a header"))
}

fn base_256(first: u8, rest: &[u8]) -> Option<u64> {
    let mut number = u64::from(first);
    for byte in rest {
        number = number.checked_mul(256)? | u64::from(*byte);
    }
    Some(number)
}

/// A blank field is zero, as some builders leave it and runtimes accept.
fn octal(field: &[u8]) -> Option<u64> {
    let text = std::str::from_utf8(field).ok()?.trim_matches([' ', '\0']);
    match text.split('\0').next() {
        Some("") | None => Some(0),
        Some(digits) => u64::from_str_radix(digits, 8).ok(),
    }
}
