//! `decrypt --range`: a part of the plaintext, from only the chunks that hold it.

use std::fs::File;
use std::io::{BufRead, Seek, SeekFrom, Write};

use chacha20blake3::file::{Header, Reader, Unlock};

use crate::args::{Destination, Range};
use crate::ends::{Content, Inlet, Outlet};
use crate::failure::{Failure, Result, at};
use crate::progress::Progress;
use crate::secrets::{InUse, Pending};
use crate::signals;

pub fn decrypt(
    range: Range,
    mut unlock: Pending<Unlock>,
    inlet: Inlet<'_>,
    destination: &Destination,
    in_use: &InUse,
) -> Result {
    let mut file = inlet.file()?;
    file.stream_position().map_err(at(inlet.name()))?;
    let header = Header::read(&mut file)?;
    unlock.check_suits(&header, inlet.name())?;
    // Only for the progress bar, since it is not authenticated.
    let stated_size = header.plaintext_size(file.metadata()?.len());
    let total = stated_size.map(|size| size.min(range.end).saturating_sub(range.start));

    let outlet = Outlet::open(destination, Content::Plaintext, in_use)?;
    if let Outlet::Staged(output) | Outlet::Direct(output) = &outlet {
        output.check_apart_from(&file)?;
    }
    let reader = Reader::after_header(file, &header, &unlock.ask()?)?;
    outlet.allow_signals()?;
    match outlet {
        Outlet::Terminal(screen) => {
            screen.show(|screen| copy(range, reader, |part| Ok(screen.write_all(part)?)))
        }
        Outlet::Staged(mut output) | Outlet::Direct(mut output) => {
            let (mut progress, mut done) = (Progress::new(true), 0);
            copy(range, reader, |part| {
                done += part.len() as u64;
                progress.show(done, total);
                Ok(output.write_all(part)?)
            })?;
            Ok(output.commit()?)
        }
    }
}

fn copy(range: Range, mut reader: Reader<File>, mut write: impl FnMut(&[u8]) -> Result) -> Result {
    if range.start == range.end {
        return check_start(range, reader.size()?);
    }
    reader.seek(SeekFrom::Start(range.start))?;
    while reader.position() < range.end {
        let wanted = usize::try_from(range.end - reader.position()).unwrap_or(usize::MAX);
        let plaintext = reader.fill(wanted)?;
        let len = plaintext.len().min(wanted);
        if len == 0 {
            return check_start(range, reader.size()?);
        }
        write(&plaintext[..len])?;
        reader.consume(len);
        signals::check()?;
    }
    Ok(())
}

fn check_start(range: Range, size: u64) -> Result {
    if range.start <= size {
        return Ok(());
    }
    Err(Failure::new(
        format!("the range starts at byte {}, but the plaintext has {size} bytes", range.start),
        "--range counts bytes of the plaintext, from 0",
    ))
}
