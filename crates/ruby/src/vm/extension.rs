//! What Ruby knows of this extension and of the running method.

use magnus::Ruby;

/// Lets any Ractor call the methods that are defined from here on.
pub(crate) fn declare_ractor_safe(_: &Ruby) {
    // SAFETY: the extension's only shared state is `Sync` Rust values and one exception class.
    unsafe { rb_sys::rb_ext_ractor_safe(true) }
}

/// Whether the last argument of the running method was written as keywords.
pub(crate) fn keywords_given(_: &Ruby) -> bool {
    // SAFETY: it reads a flag of the current frame, and we hold the GVL.
    unsafe { rb_sys::rb_keyword_given_p() != 0 }
}
