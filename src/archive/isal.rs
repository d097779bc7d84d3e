//! Inflating gzip with ISA-L, whose errors are made to say what zlib-rs's would.

use std::io::{self, Read};

use isal::DecompCode;
use isal::error::Error;
use isal::read::Decoder;

use crate::fault::Fault;

pub struct GzipDecoder<R: Read> {
    /// It points into itself once it has been read from, and so must not move.
    decoder: Box<Decoder<Filling<R>>>,
}

impl<R: Read> GzipDecoder<R> {
    pub fn new(packed: R) -> Self {
        let filling = Filling {
            packed,
            has_ended: false,
        };
        let decoder = Box::new(Decoder::new(filling, isal::Codec::Gzip));
        Self { decoder }
    }

    fn explain(&mut self, error: io::Error) -> io::Error {
        let invalid = |why: &str| io::Error::new(io::ErrorKind::InvalidData, why);
        match error.downcast::<Error>() {
            Err(of_source) => of_source,
            Ok(Error::DecompressionError(DecompCode::IncorrectChecksum)) => {
                invalid("corrupt gzip stream does not have a matching checksum")
            }
            Ok(Error::DecompressionError(
                DecompCode::InvalidWrapper | DecompCode::UnsupportedMethod,
            )) => invalid("invalid gzip header"),
            Ok(Error::DecompressionError(_)) => invalid("corrupt deflate stream"),
            // The decoder gives up on a member once two of its steps have brought no bytes.
            Ok(_) if self.is_cut_short() => io::ErrorKind::UnexpectedEof.into(),
            Ok(_) => io::Error::other(
                Fault::unknown("its gzip stream has long stretches with no data in them")
                    .remedy("Compress it again, or use a relproof built by `cargo install`."),
            ),
        }
    }

    /// With all of a whole stream at hand, the decoder would get further if asked again.
    fn is_cut_short(&mut self) -> bool {
        self.decoder.get_ref().has_ended && self.decoder.read(&mut [0]).is_err()
    }
}

impl<R: Read> Read for GzipDecoder<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.decoder.read(buffer);
        read.map_err(|error| self.explain(error))
    }
}

/// Fills each buffer whole, since the decoder takes a few short reads for a corrupt stream.
struct Filling<R> {
    packed: R,
    has_ended: bool,
}

impl<R: Read> Read for Filling<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut filled = 0;
        while filled < buffer.len() && !self.has_ended {
            let length = self.packed.read(&mut buffer[filled..])?;
            self.has_ended = length == 0;
            filled += length;
        }
        Ok(filled)
    }
}
