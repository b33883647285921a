//! `decrypt --range`: a part of the plaintext, from only the chunks that hold it. Armor cannot
//! seek, so there the chunks before it are read too.

use std::fs::File;
use std::io::{BufRead, Seek, SeekFrom, Write};

use chacha20blake3::file::{Header, Reader};

use crate::args::{Destination, Range};
use crate::ends::{Content, Inlet, Outlet};
use crate::failure::{Failure, Result, at};
use crate::progress::Progress;
use crate::secrets::{InUse, PendingUnlock};
use crate::signals;

pub fn decrypt(
    range: Range,
    mut unlock: PendingUnlock,
    inlet: Inlet<'_>,
    destination: &Destination,
    in_use: &InUse,
) -> Result {
    let mut file = inlet.file()?;
    file.stream_position().map_err(at(inlet.name()))?;
    let header = Header::read(&mut file)?;
    unlock.check_suits(&header, inlet.name())?;
    // This size is not authenticated, so it serves only for the progress bar.
    let stated_size = header.plaintext_size(file.metadata()?.len());
    let total = stated_size.map(|size| size.min(range.end).saturating_sub(range.start));

    let outlet = Outlet::open(destination, Content::Plaintext, in_use)?;
    if let Outlet::Staged(output) | Outlet::Direct(output) = &outlet {
        output.check_apart_from(&file)?;
    }
    let mut reader = Reader::after_header(file, &header, &unlock.ask(&header)?)?;
    outlet.allow_signals()?;
    if header.is_armored() {
        read_until(&mut reader, range.start, |_| Ok(()))?;
        check_start(range, reader.position())?;
    } else {
        reader.seek(SeekFrom::Start(range.start))?;
        // A seek past the end succeeds, so check the start whenever there is nothing to read there.
        if range.start == range.end || reader.fill(0)?.is_empty() {
            check_start(range, reader.size()?)?;
        }
    }
    match outlet {
        Outlet::Terminal(screen) => screen
            .show(|screen| read_until(&mut reader, range.end, |part| Ok(screen.write_all(part)?))),
        Outlet::Staged(mut output) | Outlet::Direct(mut output) => {
            let (mut progress, mut done) = (Progress::new(true), 0);
            read_until(&mut reader, range.end, |part| {
                done += part.len() as u64;
                progress.show(done, total);
                Ok(output.write_all(part)?)
            })?;
            Ok(output.commit()?)
        }
    }
}

/// Passes the plaintext to `take`, up to the offset `end` or the end of the file.
fn read_until(
    reader: &mut Reader<File>,
    end: u64,
    mut take: impl FnMut(&[u8]) -> Result,
) -> Result {
    while reader.position() < end {
        let wanted = usize::try_from(end - reader.position()).unwrap_or(usize::MAX);
        let plaintext = reader.fill(wanted)?;
        let len = plaintext.len().min(wanted);
        if len == 0 {
            break;
        }
        take(&plaintext[..len])?;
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
