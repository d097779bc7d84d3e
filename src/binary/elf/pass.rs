//! The single pass over a file's bytes, which shows each chunk to everything that wants it.

use std::io::BufRead;

use twox_hash::XxHash3_128;

use super::capture::Capture;
use super::forecast::Forecast;
use super::notes;
use super::search::{Marker, Search};
use crate::archive;
use crate::binary::go;
use crate::fault::Result;

const GO_STAMP: Marker = Marker {
    bytes: go::MARKER,
    alignment: 16,
    length_to_keep: 1 << 20,
};
const ARM_ATTRIBUTES: Marker = Marker {
    bytes: notes::ARM_MARKER,
    alignment: 1,
    length_to_keep: 256,
};

pub struct Pass {
    pub hasher: XxHash3_128,
    pub go_stamp: Search,
    pub arm_attributes: Search,
    pub capture: Capture,
    /// Where in the file the next chunk lies.
    offset: u64,
}

impl Pass {
    pub fn new(forecast: Forecast, size: u64) -> Self {
        Self {
            hasher: XxHash3_128::new(),
            go_stamp: Search::new(GO_STAMP, forecast.go_stamp),
            arm_attributes: Search::new(ARM_ATTRIBUTES, forecast.arm_attributes),
            capture: Capture::new(forecast.parts_to_keep, size),
            offset: 0,
        }
    }

    /// Goes through the whole file: `head`, and then `rest` to its end.
    pub fn read(&mut self, head: &[u8], rest: &mut impl BufRead) -> Result<()> {
        self.feed(head)?;
        loop {
            let chunk = rest.fill_buf().map_err(archive::fault)?;
            if chunk.is_empty() {
                return Ok(());
            }
            self.feed(chunk)?;
            let length = chunk.len();
            rest.consume(length);
        }
    }

    fn feed(&mut self, chunk: &[u8]) -> Result<()> {
        self.hasher.write(chunk);
        self.go_stamp.feed(self.offset, chunk);
        self.arm_attributes.feed(self.offset, chunk);
        self.capture.feed(self.offset, chunk)?;
        self.offset += chunk.len() as u64;
        Ok(())
    }
}
