//! `Read` in terms of `BufRead`.

use std::io::{self, BufRead};

/// `Read::read` for a type whose real work is in `BufRead`.
pub fn read_buffered(source: &mut impl BufRead, buffer: &mut [u8]) -> io::Result<usize> {
    let available = source.fill_buf()?;
    let length = available.len().min(buffer.len());
    buffer[..length].copy_from_slice(&available[..length]);
    source.consume(length);
    Ok(length)
}
