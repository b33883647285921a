//! The two families of files and key text.

use core::fmt;
use core::str::FromStr;

use crate::runtime::error::{Error, Result};

/// A format of encrypted files, and of the text of their keys. Any key works with either.
///
/// It parses from, and displays as, its [name](Self::name).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Format {
    /// Ours, `ccb3`.
    #[default]
    Ccb3,
    /// Version 1 of `age`.
    Age,
}

impl Format {
    /// `"ccb3"` or `"age"`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Ccb3 => "ccb3",
            Self::Age => "age",
        }
    }
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let named = |format: &Self| format.name().eq_ignore_ascii_case(name);
        [Self::Ccb3, Self::Age].into_iter().find(named).ok_or(Error::UnknownFormat)
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
