//! gzip, zstd and plain bytes, told apart by content.

use std::io::{self, BufRead, Cursor, Read};

#[cfg(not(feature = "isal"))]
use flate2::bufread::MultiGzDecoder as GzipDecoder;

#[cfg(feature = "isal")]
use super::isal::GzipDecoder;

/// 128 MiB, the most that `zstd --long` asks for.
const ZSTD_WINDOW_LOG: u32 = 27;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Compression {
    None,
    Gzip,
    Zstd,
}

impl Compression {
    /// How many bytes tell one from another.
    pub const LONGEST_MAGIC: u64 = 4;

    pub fn of(start: &[u8]) -> Self {
        match start {
            [0x1f, 0x8b, 0x08, ..] => Self::Gzip,
            [0x28, 0xb5, 0x2f, 0xfd, ..] => Self::Zstd,
            // A zstd stream may open with a skippable frame.
            [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Self::Zstd,
            _ => Self::None,
        }
    }

    /// What a layer's media type ends with.
    pub fn suffix(self) -> &'static str {
        match self {
            Self::None => "",
            Self::Gzip => "+gzip",
            Self::Zstd => "+zstd",
        }
    }
}

pub fn decompress<'a>(packed: &'a mut dyn BufRead) -> io::Result<Box<dyn Read + 'a>> {
    let mut start = Vec::new();
    packed
        .take(Compression::LONGEST_MAGIC)
        .read_to_end(&mut start)?;
    let compression = Compression::of(&start);
    let whole = Cursor::new(start).chain(packed);
    Ok(match compression {
        Compression::None => Box::new(whole),
        Compression::Gzip => Box::new(GzipDecoder::new(whole)),
        Compression::Zstd => {
            let mut decoder = zstd::Decoder::with_buffer(whole)?;
            decoder.window_log_max(ZSTD_WINDOW_LOG)?;
            Box::new(decoder)
        }
    })
}

/// These hold for either inflater, and CI runs them with both.
#[cfg(test)]
mod tests {
    use std::io::{BufReader, Write};

    use flate2::GzBuilder;
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::sample::Index;

    use super::*;
    use crate::archive::fault;
    use crate::fault::{Blame, Result};

    fn gzip(plain: &[u8], level: u32) -> Vec<u8> {
        let builder = GzBuilder::new().filename("layer.tar").extra([7; 30]);
        let mut encoder = builder.write(Vec::new(), flate2::Compression::new(level));
        encoder.write_all(plain).unwrap();
        encoder.finish().unwrap()
    }

    /// With the bytes arriving `chunk` at a time.
    fn inflate(packed: &[u8], chunk: usize) -> Result<Vec<u8>> {
        let mut packed = BufReader::with_capacity(chunk, packed.chain(io::empty()));
        let mut plain = Vec::new();
        let read = decompress(&mut packed).and_then(|mut it| it.read_to_end(&mut plain));
        read.map(|_| plain).map_err(fault)
    }

    /// The members of one stream, from empty to several buffers long.
    fn members() -> impl Strategy<Value = Vec<Vec<u8>>> {
        let member = (any::<u64>(), prop_oneof![0..3usize, 0..70_000usize]);
        let member = member.prop_map(|(seed, length)| {
            let mut random = fastrand::Rng::with_seed(seed);
            (0..length).map(|_| random.u8(..40)).collect()
        });
        vec(member, 1..4)
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(64))]

        #[test]
        fn every_member_is_read_however_the_bytes_arrive(
            members in members(),
            level in 0..10u32,
            chunk in prop_oneof![1..9usize, 1..100_000usize],
        ) {
            let packed: Vec<u8> = members.iter().flat_map(|it| gzip(it, level)).collect();
            prop_assert!(inflate(&packed, chunk) == Ok(members.concat()));
        }

        #[test]
        fn a_stream_with_stretches_of_empty_blocks_is_never_called_broken(
            before in 0..8000usize,
            after in 0..8000usize,
        ) {
            const EMPTY_BLOCK: [u8; 5] = [0, 0, 0, 0xff, 0xff];
            const HEADER: [u8; 10] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 3];
            const BLOCK_OF_X: [u8; 6] = [0, 1, 0, 0xfe, 0xff, b'x'];
            const LAST_BLOCK_AND_TRAILER: [u8; 13] =
                [1, 0, 0, 0xff, 0xff, 0x83, 0x16, 0xdc, 0x8c, 1, 0, 0, 0];
            let (before, after) = (EMPTY_BLOCK.repeat(before), EMPTY_BLOCK.repeat(after));
            let parts = [&HEADER[..], &before, &BLOCK_OF_X, &after, &LAST_BLOCK_AND_TRAILER];
            match inflate(&parts.concat(), 4096) {
                Ok(plain) => prop_assert_eq!(plain, b"x"),
                Err(fault) => prop_assert!(cfg!(feature = "isal") && fault.blame == Blame::Unknown),
            }
        }

        #[test]
        fn a_stream_that_is_cut_short_or_has_a_wrong_ending_is_broken(
            members in members(),
            place: Index,
        ) {
            let packed = gzip(&members[0], 6);
            let blame = |bytes: &[u8]| inflate(bytes, 4096).err().map(|fault| fault.blame);
            let in_trailer = packed.len() - 1 - place.index(8);
            for end in [3 + place.index(packed.len() - 3), in_trailer] {
                prop_assert_eq!(blame(&packed[..end]), Some(Blame::Broken));
            }
            let mut flipped = packed.clone();
            flipped[in_trailer] ^= 1;
            prop_assert_eq!(blame(&flipped), Some(Blame::Broken));
            let padded = [packed, vec![0; 1 + place.index(40_000)]].concat();
            prop_assert_eq!(blame(&padded), Some(Blame::Broken));
        }
    }
}
