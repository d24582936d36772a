use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};
use uuid::{Builder, Uuid};

use crate::{Digest, Timestamp};

/// A UUID, version 7, so that ids sort by their time of creation.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Id(Uuid);

impl Id {
    /// Stands for a member of the public, who has no account.
    pub const NOBODY: Self = Self(Uuid::nil());

    pub fn generate() -> Self {
        Entropy::random().id(Timestamp::now())
    }

    /// The last eight digits, which people can read aloud.
    pub fn short(self) -> String {
        format!("{:08X}", self.0.as_u128() as u32)
    }
}

impl FromStr for Id {
    type Err = uuid::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.parse().map(Self)
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Randomness as a value, so that pure code can make ids and salts and tests can repeat them.
#[derive(Clone)]
pub struct Entropy {
    seed: [u8; 32],
    drawn: u64,
}

impl Entropy {
    pub fn random() -> Self {
        Self::from_seed(rand::random())
    }

    pub fn from_seed(seed: [u8; 32]) -> Self {
        Self { seed, drawn: 0 }
    }

    pub fn bytes<const N: usize>(&mut self) -> [u8; N] {
        const { assert!(N <= 32) };
        self.drawn += 1;
        let mut block = Digest::of(&[&self.seed, &self.drawn.to_be_bytes()]).0.into_iter();
        std::array::from_fn(|_| block.next().unwrap_or_default())
    }

    pub fn id(&mut self, at: Timestamp) -> Id {
        let micros = u64::try_from(at.micros()).unwrap_or(0);
        let mut random: [u8; 10] = self.bytes();
        // The twelve bits after the milliseconds keep ids of one millisecond in order (RFC 9562, method 3).
        [random[0], random[1]] = ((micros % 1000 * 4) as u16).to_be_bytes();
        Id(Builder::from_unix_timestamp_millis(micros / 1000, &random).into_uuid())
    }
}
