//! Two registers as one vector, so that a sliced row is two states that take turns.
#![forbid(unsafe_code)]

use super::vector::{Block, Vector};

#[derive(Clone, Copy)]
pub(super) struct Doubled<V>(V, V);

impl<V: Vector> Vector for Doubled<V> {
    type Cpu = V::Cpu;
    type Wide = V::Wide;
    const QUADS: usize = 2 * V::QUADS;

    #[inline(always)]
    #[expect(clippy::redundant_closure, reason = "a call through `&quad` is not always inlined")]
    fn from_quads(cpu: V::Cpu, quad: impl Fn(usize) -> [u32; 4]) -> Self {
        Self(
            V::from_quads(
                cpu,
                #[inline(always)]
                |i| quad(i),
            ),
            V::from_quads(
                cpu,
                #[inline(always)]
                |i| quad(V::QUADS + i),
            ),
        )
    }

    #[inline(always)]
    fn quad(self, index: usize) -> [u8; 16] {
        if index < V::QUADS { self.0.quad(index) } else { self.1.quad(index - V::QUADS) }
    }

    #[inline(always)]
    fn load(cpu: V::Cpu, bytes: &[u8]) -> Self {
        Self(V::load(cpu, bytes), V::load(cpu, &bytes[V::BYTES..]))
    }

    #[inline(always)]
    fn store(self, bytes: &mut [u8]) {
        self.0.store(bytes);
        self.1.store(&mut bytes[V::BYTES..]);
    }

    #[inline(always)]
    fn load_rows<'a>(cpu: V::Cpu, block: impl Fn(usize) -> &'a Block) -> [Self; 4] {
        let [a, b, c, d] = V::load_rows(cpu, &block);
        let [e, f, g, h] = V::load_rows(cpu, |i| block(V::QUADS + i));
        [Self(a, e), Self(b, f), Self(c, g), Self(d, h)]
    }

    #[inline(always)]
    fn join_rows([a, b, c, d]: [Self; 4]) -> [Self; 4] {
        let [e, f, g, h] = V::join_rows([a.1, b.1, c.1, d.1]);
        let [a, b, c, d] = V::join_rows([a.0, b.0, c.0, d.0]);
        [Self(a, b), Self(c, d), Self(e, f), Self(g, h)]
    }

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self(self.0.add(other.0), self.1.add(other.1))
    }

    #[inline(always)]
    fn xor(self, other: Self) -> Self {
        Self(self.0.xor(other.0), self.1.xor(other.1))
    }

    #[inline(always)]
    fn rotate_right(self, bits: u32) -> Self {
        Self(self.0.rotate_right(bits), self.1.rotate_right(bits))
    }

    #[inline(always)]
    fn shuffle<const PICK: i32>(self, other: Self) -> Self {
        Self(self.0.shuffle::<PICK>(other.0), self.1.shuffle::<PICK>(other.1))
    }

    #[inline(always)]
    fn barrier(self) -> Self {
        Self(self.0.barrier(), self.1.barrier())
    }

    #[inline(always)]
    fn prefetch(address: *const u8) {
        V::prefetch(address);
    }
}
