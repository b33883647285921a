//! The Unicode forms of a passphrase. An accented letter can be one character or two, and keyboards
//! and systems differ in which they produce.

use unicode_normalization::UnicodeNormalization;
use zeroize::Zeroizing;

use crate::runtime::error::{Error, Result};

pub(crate) type Form = Zeroizing<String>;

/// The passphrase as it was given, then in NFC, then in NFD, without repeats.
///
/// age and OpenSSH hash the bytes that were typed, so a reader has to try each of these.
pub(crate) fn forms(passphrase: &str) -> Result<Vec<Form>> {
    let mut forms = vec![collect(passphrase, passphrase.chars())?];
    for form in [composed(passphrase)?, collect(passphrase, passphrase.nfd())?] {
        if !forms.contains(&form) {
            forms.push(form);
        }
    }
    Ok(forms)
}

/// The passphrase in NFC.
pub(crate) fn composed(passphrase: &str) -> Result<Form> {
    collect(passphrase, passphrase.nfc())
}

fn collect(passphrase: &str, characters: impl Iterator<Item = char>) -> Result<Form> {
    // Neither form more than triples the length. A string that grew would leave an unwiped copy behind.
    let mut form = Form::default();
    form.try_reserve_exact(3 * passphrase.len()).map_err(|_| Error::OutOfMemory)?;
    form.extend(characters);
    Ok(form)
}
