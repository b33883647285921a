//! From options to a `Lock` or an `Unlock`.
//!
//! Files are read first and questions are asked last, so that nobody types a passphrase only to
//! hear that a path was wrong.

mod origin;
mod pending;
mod prompt;
mod wanted;

pub use origin::Origin;
pub use pending::{Pending, PendingTask};
pub use wanted::{InUse, Wanted};
