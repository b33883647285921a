//! Waiting with `select`. On macOS, `poll` never reports the end of a FIFO, and refuses a terminal.

use std::fs::File;
use std::os::fd::AsRawFd;

use rustix::event::{
    FdSetElement, PollFlags, Timespec, fd_set_insert, fd_set_num_elements, select,
};
use rustix::io::Result;

/// Whether `file` became ready in time. `flags` is either `IN` or `OUT`.
pub(crate) fn is_ready(file: &File, flags: PollFlags, timeout: &Timespec) -> Result<bool> {
    let limit = file.as_raw_fd() + 1;
    let mut set = vec![FdSetElement::default(); fd_set_num_elements(1, limit)];
    fd_set_insert(&mut set, file.as_raw_fd());
    let set = Some(&mut set[..]);
    let (read, write) = if flags == PollFlags::IN { (set, None) } else { (None, set) };
    // SAFETY: the only descriptor in the set is borrowed, so it stays open during the call.
    Ok(unsafe { select(limit, read, write, None, Some(timeout)) }? > 0)
}

#[cfg(test)]
mod tests {
    use std::os::fd::OwnedFd;

    use super::*;

    #[test]
    fn a_pipe_is_ready_when_it_has_room_or_has_ended() {
        let (reader, writer) = std::io::pipe().unwrap();
        let [reader, writer] = [OwnedFd::from(reader), writer.into()].map(File::from);
        let now = Timespec::default();
        assert_eq!(is_ready(&reader, PollFlags::IN, &now), Ok(false));
        assert_eq!(is_ready(&writer, PollFlags::OUT, &now), Ok(true));
        drop(writer);
        assert_eq!(is_ready(&reader, PollFlags::IN, &now), Ok(true));
    }
}
