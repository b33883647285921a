//! libaegis, on raw pointers. The `aegis` crate builds it, but its wrapper takes only slices and
//! copies the key for each message.

use core::ffi::c_int;
use std::sync::Once;

use ::aegis as _;

use super::buffer::Buffer;

pub(crate) const TAG_LEN: usize = 32;

/// One member of the family: its functions, as libaegis's public headers declare them.
pub(crate) struct Variant {
    /// The length of the key, and of the nonce.
    size: usize,
    encrypt: Encrypt,
    decrypt: Decrypt,
}

type In = *const u8;
type Out = *mut u8;
type Encrypt = unsafe extern "C" fn(Out, Out, usize, In, usize, In, usize, In, In) -> c_int;
type Decrypt = unsafe extern "C" fn(Out, In, usize, In, usize, In, usize, In, In) -> c_int;

macro_rules! variant {
    ($prefix:literal, $size:literal) => {{
        unsafe extern "C" {
            #[link_name = concat!($prefix, "_encrypt_detached")]
            fn encrypt(
                output: Out,
                tag: Out,
                tag_len: usize,
                input: In,
                len: usize,
                aad: In,
                aad_len: usize,
                nonce: In,
                key: In,
            ) -> c_int;
            #[link_name = concat!($prefix, "_decrypt_detached")]
            fn decrypt(
                output: Out,
                input: In,
                len: usize,
                tag: In,
                tag_len: usize,
                aad: In,
                aad_len: usize,
                nonce: In,
                key: In,
            ) -> c_int;
        }
        Variant { size: $size, encrypt, decrypt }
    }};
}

pub(crate) static AEGIS_256X4: Variant = variant!("aegis256x4", 32);
pub(crate) static AEGIS_128X4: Variant = variant!("aegis128x4", 16);
pub(crate) static AEGIS_256: Variant = variant!("aegis256", 32);

/// Has libaegis choose its code for this CPU. Until then it uses no AES instructions.
pub(crate) fn init() {
    unsafe extern "C" {
        fn aegis_init() -> c_int;
    }
    static INIT: Once = Once::new();
    // SAFETY: it takes nothing, and only one thread calls it.
    INIT.call_once(|| assert_eq!(unsafe { aegis_init() }, 0));
}

impl Variant {
    #[inline]
    pub fn encrypt(
        &self,
        key: &[u8],
        nonce: &[u8],
        mut data: Buffer<'_>,
        aad: &[u8],
    ) -> [u8; TAG_LEN] {
        assert!(key.len() >= self.size && nonce.len() == self.size);
        data.populate();
        let mut tag = [0; TAG_LEN];
        // SAFETY: each pointer is valid for its length. The input and output are the same or apart.
        let status = unsafe {
            (self.encrypt)(
                data.output,
                tag.as_mut_ptr(),
                TAG_LEN,
                data.input,
                data.len,
                aad.as_ptr(),
                aad.len(),
                nonce.as_ptr(),
                key.as_ptr(),
            )
        };
        assert_eq!(status, 0, "every length has been checked");
        tag
    }

    /// Whether the message is authentic. If it is not, the output is zeroed.
    #[inline]
    #[must_use]
    pub fn decrypt(
        &self,
        key: &[u8],
        nonce: &[u8],
        mut data: Buffer<'_>,
        tag: &[u8],
        aad: &[u8],
    ) -> bool {
        assert!(key.len() >= self.size && nonce.len() == self.size && tag.len() == TAG_LEN);
        data.populate();
        // SAFETY: each pointer is valid for its length. The input and output are the same or apart.
        let status = unsafe {
            (self.decrypt)(
                data.output,
                data.input,
                data.len,
                tag.as_ptr(),
                TAG_LEN,
                aad.as_ptr(),
                aad.len(),
                nonce.as_ptr(),
                key.as_ptr(),
            )
        };
        status == 0
    }
}
