//! How errors are classed, and what they become inside an `io::Error`.

use std::io;

use chacha20blake3::ErrorKind;
use chacha20blake3::file::FileError;

use super::*;

#[test]
fn each_error_keeps_its_kind_and_message_through_an_io_error() {
    let missing = FileError::Io { path: Some("a".into()), error: io::ErrorKind::NotFound.into() };
    for (error, kind, io_kind) in [
        (FileError::Damaged { at: 1 }, ErrorKind::Decryption, io::ErrorKind::InvalidData),
        (FileError::NoLock, ErrorKind::Argument, io::ErrorKind::Other),
        (FileError::Failed, ErrorKind::State, io::ErrorKind::Other),
        (FileError::Unfinished, ErrorKind::State, io::ErrorKind::Other),
        (missing, ErrorKind::System, io::ErrorKind::NotFound),
    ] {
        let (message, carrier) = (error.to_string(), io::Error::from(Error::from(error)));
        assert_eq!(carrier.kind(), io_kind, "{message}");
        let error = Error::from(carrier);
        assert_eq!((error.kind(), error.to_string()), (kind, message));
    }
}

#[test]
fn a_source_s_own_error_comes_out_unchanged() {
    let error = Error::from(io::Error::from_raw_os_error(5));
    assert_eq!(io::Error::from(error).raw_os_error(), Some(5));
}
