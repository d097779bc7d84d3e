//! Content digests.

use std::str::FromStr;
use std::{fmt, io};

use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256, Sha512};

/// `sha256` and `sha512` are equally long.
const ALGORITHM_LENGTH: usize = "sha256".len();
const HEX_START: usize = "sha256:".len();
const SHA256_DIGITS: usize = 64;
const SHA512_DIGITS: usize = 128;
const SHORT_DIGITS: usize = 12;
/// Enough to show a whole sha512 digest in a message.
const LONGEST_QUOTE: usize = 140;

/// Always well-formed, so it is safe in a URL or a path.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Digest(String);

impl Digest {
    /// By SHA-256.
    pub fn of(bytes: &[u8]) -> Self {
        Hasher::default().digest(bytes)
    }

    pub fn algorithm(&self) -> &str {
        &self.0[..ALGORITHM_LENGTH]
    }

    pub fn hex(&self) -> &str {
        &self.0[HEX_START..]
    }

    /// Where an OCI layout keeps the blob.
    pub fn layout_path(&self) -> String {
        format!("blobs/{}/{}", self.algorithm(), self.hex())
    }

    /// The algorithm and the first digits, for display.
    pub fn short(&self) -> &str {
        &self.0[..HEX_START + SHORT_DIGITS]
    }

    /// The tag that stands for this digest, in cosign's scheme and in the one for referrers.
    pub fn as_tag(&self) -> String {
        format!("{}-{}", self.algorithm(), &self.hex()[..SHA256_DIGITS])
    }

    /// A hasher of this digest's algorithm.
    pub fn hasher(&self) -> Hasher {
        if self.algorithm() == "sha512" {
            Hasher::Sha512(Sha512::new())
        } else {
            Hasher::default()
        }
    }
}

impl TryFrom<String> for Digest {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        if is_well_formed(&text) {
            return Ok(Self(text));
        }
        let shown = crate::text::clip(&text, LONGEST_QUOTE);
        Err(format!(
            "`{shown}` is not a sha256 or sha512 digest in lower-case hex"
        ))
    }
}

fn is_well_formed(text: &str) -> bool {
    let (hex, digits) = match text.split_once(':') {
        Some(("sha256", hex)) => (hex, SHA256_DIGITS),
        Some(("sha512", hex)) => (hex, SHA512_DIGITS),
        _ => return false,
    };
    hex.len() == digits && hex.bytes().all(|b| matches!(b, b'0'..=b'9' | b'a'..=b'f'))
}

impl FromStr for Digest {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        text.to_owned().try_into()
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[derive(Clone)]
pub enum Hasher {
    Sha256(Sha256),
    Sha512(Sha512),
}

impl Default for Hasher {
    fn default() -> Self {
        Self::Sha256(Sha256::new())
    }
}

impl Hasher {
    pub fn update(&mut self, bytes: &[u8]) {
        match self {
            Self::Sha256(hasher) => hasher.update(bytes),
            Self::Sha512(hasher) => hasher.update(bytes),
        }
    }

    pub fn finish(self) -> Digest {
        Digest(match self {
            Self::Sha256(hasher) => format!("sha256:{}", hex::encode(hasher.finalize())),
            Self::Sha512(hasher) => format!("sha512:{}", hex::encode(hasher.finalize())),
        })
    }

    pub fn digest(mut self, bytes: &[u8]) -> Digest {
        self.update(bytes);
        self.finish()
    }
}

impl io::Write for Hasher {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_empty_object_has_its_published_digest() {
        let expected = "sha256:44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a";
        assert_eq!(Digest::of(b"{}"), expected.parse().unwrap());
    }

    #[test]
    fn only_well_formed_digests_parse() {
        let hex = "a".repeat(64);
        for bad in [
            format!("md5:{hex}"),
            format!("sha256:{}", hex.to_uppercase()),
            format!("sha256:../{}", &hex[3..]),
        ] {
            assert!(bad.parse::<Digest>().is_err(), "{bad}");
        }
        let long: Digest = format!("sha512:{hex}{hex}").parse().unwrap();
        assert_eq!(long.hasher().digest(b"").algorithm(), "sha512");
    }
}
