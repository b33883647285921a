//! libaegis, on raw pointers. The `aegis` crate builds it, but its wrapper takes only slices and
//! copies the key for each message.

use core::ffi::c_int;
use core::mem::MaybeUninit;
use std::sync::Once;

// Nothing else names the crate, so this is what links the library.
use ::aegis as _;

use super::buffer::Buffer;
use super::room::Room;

pub(crate) const TAG_LEN: usize = 32;

/// A shared plaintext is copied this much at a time, so that the copy stays in the L1 cache.
const TILE_LEN: usize = 8 << 10;

/// glibc copies more than this with `rep movsb`, which on AMD's Zen 3 is twenty times slower at
/// some distances between source and destination.
const COPY_LEN: usize = 2 << 10;

/// One member of the family: its functions, as libaegis's public headers declare them.
pub(crate) struct Variant {
    /// The length of the key, and of the nonce.
    size: usize,
    encrypt: unsafe extern "C" fn(Out, Out, usize, In, usize, In, usize, In, In) -> c_int,
    decrypt: unsafe extern "C" fn(Out, In, usize, In, usize, In, usize, In, In) -> c_int,
    begin: unsafe extern "C" fn(*mut State, In, usize, In, In),
    update: unsafe extern "C" fn(*mut State, Out, In, usize) -> c_int,
    finish: unsafe extern "C" fn(*mut State, Out, usize) -> c_int,
}

type In = *const u8;
type Out = *mut u8;

/// Room for any variant's state. The largest, `aegis128x4_state`, has 832 bytes.
#[repr(C, align(64))]
struct State([u8; 1024]);

#[repr(align(64))]
struct Tile([MaybeUninit<u8>; TILE_LEN]);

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
            #[link_name = concat!($prefix, "_state_init")]
            fn begin(state: *mut State, aad: In, aad_len: usize, nonce: In, key: In);
            #[link_name = concat!($prefix, "_state_encrypt_update")]
            fn update(state: *mut State, output: Out, input: In, len: usize) -> c_int;
            #[link_name = concat!($prefix, "_state_encrypt_final")]
            fn finish(state: *mut State, tag: Out, tag_len: usize) -> c_int;
        }
        Variant { size: $size, encrypt, decrypt, begin, update, finish }
    }};
}

pub(crate) static AEGIS_256X4: Variant = variant!("aegis256x4", 32);
pub(crate) static AEGIS_128X4: Variant = variant!("aegis128x4", 16);
pub(crate) static AEGIS_256: Variant = variant!("aegis256", 32);

/// Has libaegis choose its code for this CPU. Most systems have done so on loading it.
pub(crate) fn init() {
    unsafe extern "C" {
        fn aegis_init() -> c_int;
    }
    static INIT: Once = Once::new();
    // SAFETY: it takes nothing, and only one thread calls it.
    INIT.call_once(|| assert_eq!(unsafe { aegis_init() }, 0));
}

impl Variant {
    /// Each block of plaintext is used twice, for the ciphertext and for the state, and a compiler
    /// may load it twice. So one that can change is copied first.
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
        match data.input_is_shared {
            true => self.encrypt_copy(key, nonce, data, aad),
            false => self.encrypt_whole(key, nonce, data, aad),
        }
    }

    /// Out of line, so that other calls do not make room for a tile on the stack.
    #[inline(never)]
    fn encrypt_copy(
        &self,
        key: &[u8],
        nonce: &[u8],
        mut data: Buffer<'_>,
        aad: &[u8],
    ) -> [u8; TAG_LEN] {
        let (mut tile, len) = (Tile([MaybeUninit::uninit(); TILE_LEN]), data.len);
        let mut tag = [0; TAG_LEN];
        if len <= TILE_LEN {
            tag = self.encrypt_whole(key, nonce, tile.stage(data), aad);
        } else {
            let mut state = MaybeUninit::<State>::uninit();
            let state = state.as_mut_ptr();
            // SAFETY: each pointer is valid for its length, and `begin` writes the state.
            unsafe {
                (self.begin)(state, aad.as_ptr(), aad.len(), nonce.as_ptr(), key.as_ptr());
                while !data.is_empty() {
                    let piece = tile.stage(data.take(data.len.min(TILE_LEN)));
                    assert_eq!((self.update)(state, piece.output, piece.input, piece.len), 0);
                }
                assert_eq!((self.finish)(state, tag.as_mut_ptr(), TAG_LEN), 0);
                Room::unwritten(state.cast(), size_of::<State>()).wipe();
            }
        }
        tile.room(len.min(TILE_LEN)).wipe();
        tag
    }

    #[inline]
    fn encrypt_whole(
        &self,
        key: &[u8],
        nonce: &[u8],
        data: Buffer<'_>,
        aad: &[u8],
    ) -> [u8; TAG_LEN] {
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
    ///
    /// A shared input needs no copy. Each block of ciphertext is used once, to make the plaintext,
    /// and it is that plaintext which the tag covers.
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

impl Tile {
    fn room(&mut self, len: usize) -> Room<'_> {
        // SAFETY: the slice has that many bytes, and is borrowed for as long as the room.
        unsafe { Room::unwritten(self.0[..len].as_mut_ptr().cast(), len) }
    }

    /// Copies the input of `data` here, and returns a buffer from the copy to the same output.
    fn stage<'a>(&'a mut self, mut data: Buffer<'a>) -> Buffer<'a> {
        let (mut input, mut room) = (data.input(), self.room(data.len));
        let start = room.start;
        while !input.is_empty() {
            room.push(input.take(input.len().min(COPY_LEN)));
        }
        (data.input, data.input_is_shared) = (start, false);
        data
    }
}
