//! From options to a `Lock` or an `Unlock`.
//!
//! Files are read first and questions are asked last, so that nobody types a passphrase only to
//! hear that a path was wrong.

mod identities;
mod in_use;
mod lock;
mod origin;
mod prompt;
mod task;
mod unlock;
mod wanted;

pub use in_use::InUse;
pub use origin::Origin;
pub use task::PendingTask;
pub use unlock::PendingUnlock;
pub use wanted::Wanted;
