//! libaegis, on raw pointers. The `aegis` crate builds it, but its wrapper takes only slices and
//! copies the key for each message.

use core::ffi::c_int;
use core::mem::MaybeUninit;

// Nothing else names the crate, so this is what links the library.
use ::aegis as _;

use super::buffer::Buffer;
use super::room::Room;

const TAG_LEN: usize = 32;

/// A shared plaintext is copied this much at a time, so that the copy stays in the L1 cache.
const TILE_LEN: usize = 8 << 10;

/// glibc copies more than this with `rep movsb`, which on AMD's Zen 3 is many times slower at some
/// distances between source and destination.
const COPY_LEN: usize = 2 << 10;

/// One member of the family: its functions, as libaegis's public headers declare them.
pub(crate) struct Variant {
    /// The length of the key, and of the nonce.
    size: usize,
    encrypt: unsafe extern "C" fn(Out, Out, usize, In, usize, In, usize, In, In) -> c_int,
    decrypt: unsafe extern "C" fn(Out, In, usize, In, usize, In, usize, In, In) -> c_int,
    begin: unsafe extern "C" fn(*mut State, In, usize, In, In),
    encrypt_more: unsafe extern "C" fn(*mut State, Out, In, usize) -> c_int,
    decrypt_more: unsafe extern "C" fn(*mut State, Out, In, usize) -> c_int,
    write_tag: unsafe extern "C" fn(*mut State, Out, usize) -> c_int,
    check_tag: unsafe extern "C" fn(*mut State, In, usize) -> c_int,
}

type In = *const u8;
type Out = *mut u8;

/// Room for any variant's state. The largest, `aegis128x4_state`, has 832 bytes.
const STATE_LEN: usize = 1024;

#[repr(C, align(64))]
struct State([MaybeUninit<u8>; STATE_LEN]);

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
            fn encrypt_more(state: *mut State, output: Out, input: In, len: usize) -> c_int;
            #[link_name = concat!($prefix, "_state_decrypt_update")]
            fn decrypt_more(state: *mut State, output: Out, input: In, len: usize) -> c_int;
            #[link_name = concat!($prefix, "_state_encrypt_final")]
            fn write_tag(state: *mut State, tag: Out, tag_len: usize) -> c_int;
            #[link_name = concat!($prefix, "_state_decrypt_final")]
            fn check_tag(state: *mut State, tag: In, tag_len: usize) -> c_int;
        }
        let size = $size;
        Variant { size, encrypt, decrypt, begin, encrypt_more, decrypt_more, write_tag, check_tag }
    }};
}

pub(crate) static AEGIS_256X4: Variant = variant!("aegis256x4", 32);
pub(crate) static AEGIS_128X4: Variant = variant!("aegis128x4", 16);
pub(crate) static AEGIS_256: Variant = variant!("aegis256", 32);

/// libaegis chooses its code for this CPU in a constructor, as it is loaded. Naming the function
/// keeps that constructor in the link. There is no lock, which a forked child could inherit.
pub(crate) fn init() {
    unsafe extern "C" {
        fn aegis_init() -> c_int;
    }
    // SAFETY: the constructor has already called it, so now it only reads a flag.
    assert_eq!(unsafe { aegis_init() }, 0);
}

/// What goes into one message besides its text. The lengths suit the variant.
pub(crate) struct Call<'a> {
    variant: &'a Variant,
    key: &'a [u8],
    nonce: &'a [u8],
    aad: &'a [u8],
}

impl<'a> Call<'a> {
    /// Only the start of a longer `key` is used.
    #[inline]
    pub fn new(variant: &'a Variant, key: &'a [u8], nonce: &'a [u8], aad: &'a [u8]) -> Self {
        assert!(key.len() >= variant.size && nonce.len() == variant.size);
        Self { variant, key, nonce, aad }
    }

    /// `incremental` asks for libaegis's incremental functions, which give the same bytes.
    ///
    /// Each block of plaintext is used twice, for the ciphertext and for the state, and a compiler
    /// may load it twice. So a plaintext that can change is copied first.
    #[inline]
    pub fn encrypt(&self, mut data: Buffer<'_>, incremental: bool) -> [u8; TAG_LEN] {
        data.populate();
        match data.input_is_shared {
            true => self.encrypt_copy(data, incremental),
            false => self.encrypt_stable(data, incremental),
        }
    }

    /// Encrypts from a copy of the plaintext. It is never inlined, so that calls which need no copy
    /// do not reserve a tile on the stack.
    #[inline(never)]
    fn encrypt_copy(&self, mut data: Buffer<'_>, incremental: bool) -> [u8; TAG_LEN] {
        let (mut tile, len) = (Tile([MaybeUninit::uninit(); TILE_LEN]), data.len);
        let tag = if len <= TILE_LEN {
            self.encrypt_stable(tile.stage(data), incremental)
        } else {
            self.in_steps(|mut steps| {
                while !data.is_empty() {
                    steps.encrypt(tile.stage(data.take(data.len.min(TILE_LEN))));
                }
                steps.tag()
            })
        };
        unwritten(&mut tile.0[..len.min(TILE_LEN)]).wipe();
        tag
    }

    #[inline]
    fn encrypt_stable(&self, data: Buffer<'_>, incremental: bool) -> [u8; TAG_LEN] {
        if incremental {
            return self.in_steps(|mut steps| {
                steps.encrypt(data);
                steps.tag()
            });
        }
        let mut tag = [0; TAG_LEN];
        // SAFETY: each pointer is valid for its length. The input and output are the same or apart.
        let status = unsafe {
            (self.variant.encrypt)(
                data.output,
                tag.as_mut_ptr(),
                TAG_LEN,
                data.input,
                data.len,
                self.aad.as_ptr(),
                self.aad.len(),
                self.nonce.as_ptr(),
                self.key.as_ptr(),
            )
        };
        assert_eq!(status, 0, "every length has been checked");
        tag
    }

    /// Whether the message is authentic. The output is overwritten either way.
    ///
    /// A shared input needs no copy. Each block of ciphertext is used once, to make the plaintext,
    /// and it is that plaintext which the tag covers.
    #[inline]
    #[must_use]
    pub fn decrypt(&self, mut data: Buffer<'_>, tag: &[u8], incremental: bool) -> bool {
        let tag: &[u8; TAG_LEN] = tag.try_into().expect("the length has been checked");
        data.populate();
        if incremental {
            return self.in_steps(|steps| steps.decrypt(data, tag));
        }
        // SAFETY: each pointer is valid for its length. The input and output are the same or apart.
        let status = unsafe {
            (self.variant.decrypt)(
                data.output,
                data.input,
                data.len,
                tag.as_ptr(),
                TAG_LEN,
                self.aad.as_ptr(),
                self.aad.len(),
                self.nonce.as_ptr(),
                self.key.as_ptr(),
            )
        };
        status == 0
    }

    /// Lends `work` a state that has taken the key, nonce and `aad`, and then wipes it.
    #[inline(never)]
    fn in_steps<T>(&self, work: impl FnOnce(Steps<'_>) -> T) -> T {
        let Self { variant, key, nonce, aad } = *self;
        let mut state = State([MaybeUninit::uninit(); STATE_LEN]);
        // SAFETY: each pointer is valid for its length, and the state is only written.
        unsafe {
            (variant.begin)(&mut state, aad.as_ptr(), aad.len(), nonce.as_ptr(), key.as_ptr())
        };
        let result = work(Steps { variant, state: &mut state });
        unwritten(&mut state.0).wipe();
        result
    }
}

/// A message that is under way. `variant` has begun the state.
struct Steps<'a> {
    variant: &'a Variant,
    state: &'a mut State,
}

impl Steps<'_> {
    fn encrypt(&mut self, data: Buffer<'_>) {
        // SAFETY: the input and output have that length, and are the same or apart.
        let status =
            unsafe { (self.variant.encrypt_more)(self.state, data.output, data.input, data.len) };
        assert_eq!(status, 0);
    }

    fn tag(self) -> [u8; TAG_LEN] {
        let mut tag = [0; TAG_LEN];
        // SAFETY: the tag has that length.
        assert_eq!(unsafe { (self.variant.write_tag)(self.state, tag.as_mut_ptr(), TAG_LEN) }, 0);
        tag
    }

    fn decrypt(self, data: Buffer<'_>, tag: &[u8; TAG_LEN]) -> bool {
        // SAFETY: each pointer is valid for its length. The input and output are the same or apart.
        unsafe {
            assert_eq!(
                (self.variant.decrypt_more)(self.state, data.output, data.input, data.len),
                0
            );
            (self.variant.check_tag)(self.state, tag.as_ptr(), TAG_LEN) == 0
        }
    }
}

impl Tile {
    /// Copies the input of `data` here, and returns a buffer from the copy to the same output.
    fn stage<'a>(&'a mut self, mut data: Buffer<'a>) -> Buffer<'a> {
        let (mut input, mut room) = (data.input(), unwritten(&mut self.0[..data.len]));
        let start = room.start;
        while !input.is_empty() {
            room.push(input.take(input.len().min(COPY_LEN)));
        }
        (data.input, data.input_is_shared) = (start, false);
        data
    }
}

fn unwritten(bytes: &mut [MaybeUninit<u8>]) -> Room<'_> {
    // SAFETY: the slice is ours alone for as long as the room lives.
    unsafe { Room::unwritten(bytes.as_mut_ptr().cast(), bytes.len()) }
}
