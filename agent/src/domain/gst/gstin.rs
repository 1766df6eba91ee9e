//! GST registration numbers.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Fifteen upper-case letters and digits. A mistyped one is kept, since it still points at its
/// supplier; [`Gstin::is_valid`] tells the two apart.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Gstin([u8; 15]);

impl Gstin {
    /// Ignores case, spaces and hyphens. `None` when fifteen letters and digits do not remain.
    pub fn parse(text: &str) -> Option<Self> {
        if let Some(plain) =
            <[u8; 15]>::try_from(text.as_bytes()).ok().filter(|bytes| bytes.iter().all(u8::is_ascii_alphanumeric))
        {
            return Some(Self(plain.map(|byte| byte.to_ascii_uppercase())));
        }
        let mut bytes = [0; 15];
        let mut characters = text.chars().filter(|c| !c.is_whitespace() && *c != '-');
        for byte in &mut bytes {
            let character = characters.next().filter(char::is_ascii_alphanumeric)?;
            *byte = u8::try_from(character.to_ascii_uppercase()).ok()?;
        }
        characters.next().is_none().then_some(Self(bytes))
    }

    /// Returns this GSTIN with its last character replaced by the correct check character.
    pub fn with_check(mut self) -> Self {
        let value = |byte: &u8| char::from(*byte).to_digit(36).unwrap_or(0);
        let products = self.0[..14].iter().zip([1, 2].into_iter().cycle()).map(|(byte, weight)| value(byte) * weight);
        let sum: u32 = products.map(|product| product / 36 + product % 36).sum();
        self.0[14] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[((36 - sum % 36) % 36) as usize];
        self
    }

    pub fn is_valid(self) -> bool {
        self == self.with_check()
    }

    /// The holder's PAN. UN bodies, non-residents and government departments have none.
    pub(crate) fn pan(&self) -> Option<&[u8]> {
        let pan = &self.0[2..12];
        let shaped = pan[..5].iter().all(u8::is_ascii_alphabetic)
            && pan[5..9].iter().all(u8::is_ascii_digit)
            && pan[9].is_ascii_alphabetic();
        shaped.then_some(pan)
    }

    pub(crate) fn state_and_pan(&self) -> &[u8] {
        &self.0[..12]
    }

    pub(crate) fn characters_apart(&self, other: &Self) -> usize {
        self.0.iter().zip(&other.0).filter(|(a, b)| a != b).count()
    }

    pub fn as_str(&self) -> &str {
        std::str::from_utf8(&self.0).unwrap_or_default()
    }
}

impl fmt::Display for Gstin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl fmt::Debug for Gstin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl Serialize for Gstin {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

impl<'de> Deserialize<'de> for Gstin {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        Self::parse(&text)
            .ok_or_else(|| serde::de::Error::custom(format!("{text:?} is not a GSTIN of 15 letters and digits")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn checks_the_last_character() {
        assert!(Gstin::parse("27aapfu0939f1zv ").unwrap().is_valid());
        assert!(!Gstin::parse("27AAPFU0939F1ZW").unwrap().is_valid());
        assert_eq!(Gstin::parse("27AAPFU0939F1Z"), None);
        assert_eq!(Gstin::parse("27AAPFU0939F1ZVV"), None);
    }

    #[test]
    fn finds_a_pan_only_where_there_is_one() {
        assert_eq!(Gstin::parse("27AAPFU0939F1ZV").unwrap().pan(), Some(&b"AAPFU0939F"[..]));
        assert_eq!(Gstin::parse("9917USA29001OS2").unwrap().pan(), None);
    }

    proptest! {
        #![proptest_config(crate::support::testing::seeded())]

        #[test]
        fn one_wrong_character_is_always_caught(text in "[0-9A-Z]{15}", at in 0..15usize, typo in "[0-9A-Z]") {
            let right = Gstin::parse(&text).unwrap().with_check();
            let mut typed = right.to_string();
            typed.replace_range(at..=at, &typo);
            let typed = Gstin::parse(&typed).unwrap();
            prop_assert_eq!(typed.is_valid(), typed == right);
        }
    }
}
