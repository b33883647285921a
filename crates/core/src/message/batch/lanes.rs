//! A group of short messages, with one in each vector lane.

use super::item::Message;
use crate::aead::TAG_SIZE;
use crate::aead::chacha20_blake3_lanes::Group;
use crate::runtime::foreign::Buffer;
use crate::simd::MAX_LANES;

/// Seals a group. The tags are computed from the outputs, so an input that changes during the call
/// still gives a message that opens.
pub(super) fn seal(group: &mut Group, messages: &mut [Message<'_>]) -> Option<usize> {
    let mut buffers = begin(group, messages, 0);
    group.apply(&mut buffers[..messages.len()]);
    let texts = buffers.iter().zip(&*messages);
    group.authenticate(
        texts.map(|(data, message)| (data.last_private(message.input.len()), message.aad)),
    );
    for (lane, message) in messages.iter_mut().enumerate() {
        message.output.push(group.tag(lane));
    }
    None
}

/// Returns the lowest index of a forged message. A ciphertext that can change is copied to the
/// output, and both checked and decrypted there.
pub(super) fn open(group: &mut Group, messages: &mut [Message<'_>]) -> Option<usize> {
    let mut buffers = begin(group, messages, TAG_SIZE);
    let buffers = &mut buffers[..messages.len()];
    group.authenticate(buffers.iter_mut().zip(&*messages).map(|(data, message)| {
        data.settle();
        (data.input().stable().expect("the output is private"), message.aad)
    }));
    let forged = messages.iter().enumerate().filter(|(lane, Message { input, .. })| {
        !group.is_authentic(*lane, &input.read(input.len() - TAG_SIZE))
    });
    let first = forged.map(|(_, message)| message.index).min();
    if first.is_none() {
        group.apply(buffers);
    }
    first
}

/// Derives the keys, and pairs each input, but for its last `trailer` bytes, with its output.
#[inline(always)]
fn begin<'a>(
    group: &mut Group,
    messages: &mut [Message<'a>],
    trailer: usize,
) -> [Buffer<'a>; MAX_LANES] {
    group.derive(messages.iter().map(|message| {
        (message.cipher.key.as_blake3().expect("only ChaCha20-BLAKE3 goes in lanes"), message.nonce)
    }));
    let mut messages = messages.iter_mut();
    core::array::from_fn(|_| match messages.next() {
        Some(Message { input, output, .. }) => {
            Buffer::taking({ *input }.take(input.len() - trailer), output)
        }
        None => Buffer::from(&mut []),
    })
}
