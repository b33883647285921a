//! `decrypt --range`: a part of the plaintext, from only the chunks that hold it.

use std::io::{BufRead, Seek, SeekFrom};
use std::str::FromStr;

use chacha20blake3::file::{Header, Reader, Unlock};

use crate::args::Source;
use crate::ends::{Content, Sink};
use crate::failure::{Failure, Result, at};
use crate::os;
use crate::progress::Progress;
use crate::secrets::Pending;

#[derive(Clone, Copy)]
pub struct Range {
    start: u64,
    /// `u64::MAX` when it is left out.
    end: u64,
}

impl FromStr for Range {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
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

impl Range {
    pub fn decrypt(
        self,
        source: &Source,
        unlock: Pending<Unlock>,
        open_sink: impl FnOnce() -> Result<Sink>,
    ) -> Result {
        let mut file = source.file(Content::Ciphertext)?;
        file.stream_position().map_err(at(source.name()))?;
        let header = Header::read(&mut file)?;
        // Only for the progress bar, since it is not authenticated.
        let stated_size = header.plaintext_size(file.metadata()?.len());
        let total = stated_size.map(|size| size.min(self.end).saturating_sub(self.start));

        let mut sink = open_sink()?;
        sink.output.check_apart_from(&file)?;
        let mut reader = Reader::after_header(file, &header, &unlock.ask()?)?;
        if !sink.is_staged {
            os::resume_signals()?;
        }
        let mut progress = Progress::new(!sink.is_terminal);
        if self.start == self.end {
            self.check_start(reader.size()?)?;
        }
        reader.seek(SeekFrom::Start(self.start))?;
        while reader.position() < self.end {
            let wanted = usize::try_from(self.end - reader.position()).unwrap_or(usize::MAX);
            let plaintext = reader.fill(wanted)?;
            let len = plaintext.len().min(wanted);
            if len == 0 {
                self.check_start(reader.size()?)?;
                break;
            }
            sink.output.write_all(&plaintext[..len])?;
            reader.consume(len);
            os::check_signals()?;
            progress.show(reader.position() - self.start, total);
        }
        Ok(sink.output.commit()?)
    }

    fn check_start(self, size: u64) -> Result {
        if self.start <= size {
            return Ok(());
        }
        Err(Failure::new(
            format!("the range starts at byte {}, but the plaintext has {size} bytes", self.start),
            "--range counts bytes of the plaintext, from 0",
        ))
    }
}
