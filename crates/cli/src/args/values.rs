//! The values of options.

use std::path::Path;
use std::str::FromStr;

use chacha20blake3::file::Format;
use chacha20blake3::{Algorithm, Error, KeyError, Recipient};
use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::hints::hint;

#[derive(Clone, Copy)]
pub struct Range {
    pub start: u64,
    /// `u64::MAX` when it is left out.
    pub end: u64,
}

impl FromStr for Range {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const FORM: &str = "expected two byte offsets, such as 0:4096, 4096: or :4096";
        let offset = |text: &str, default| match text {
            "" => Ok(default),
            _ => text.parse().map_err(|_| FORM),
        };
        let (start, end) = text.split_once(':').ok_or(FORM)?;
        let (start, end) = (offset(start, 0)?, offset(end, u64::MAX)?);
        if start <= end { Ok(Self { start, end }) } else { Err("END must not be less than START") }
    }
}

pub fn algorithms() -> impl TypedValueParser<Value = Algorithm> {
    PossibleValuesParser::new(Algorithm::ALL.iter().map(|algorithm| algorithm.name()))
        .try_map(|name| name.parse::<Algorithm>())
}

pub fn formats() -> impl TypedValueParser<Value = Format> {
    PossibleValuesParser::new([Format::Ccb3, Format::Age].map(Format::name))
        .try_map(|name| name.parse::<Format>())
}

/// `file_option` is the one that takes a file of recipients.
pub fn recipients(file_option: &'static str) -> impl TypedValueParser<Value = Recipient> {
    move |text: &str| {
        text.parse::<Recipient>().map_err(|error| match error {
            _ if Path::new(text).exists() || text == "-" => {
                format!("this is a file, not a public key; give it with {file_option}")
            }
            _ if text == "ssh-ed25519" => {
                format!("put an SSH key in quotation marks, or give its file with {file_option}")
            }
            Error::Key(KeyError::Unsupported { .. }) => format!("{error}; {}", hint(&error)),
            _ => error.to_string(),
        })
    }
}
