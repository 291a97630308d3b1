//! Moves through the address register.

use gen_mir as mir;

use super::{Builder, Kind, Value};

impl Builder<'_> {
    /// Reads the element that lies `offset`, an unsigned word, bytes after the start of `table`, and within its
    /// registers. Each pair of instructions loads `a0`, then moves through it.
    ///
    /// A scalar takes one pair, once for the thread. A vector takes one for as many lanes as `a0` has addresses.
    pub fn indirect_move(&mut self, dst: Value, table: Value, offset: Value) {
        let lanes = if offset.is_uniform() { self.span() } else { self.target.address_registers() as u8 };
        let element = table.as_kind(Kind::Scalar);
        let pair = |builder: &mut Self| builder.mov_as(mir::Kind::IndexedRead, dst, &[element, offset]);
        self.writing(dst, |builder| builder.in_pieces(lanes, pair));
    }

    /// Writes `source` at `offset`, a uniform word, bytes after the start of `array`, and within its registers. If the
    /// array is seen as a vector, each lane writes its own element from there on.
    pub fn indirect_write(&mut self, array: Value, offset: Value, source: Value) {
        let array = if array.is_uniform() { array.as_kind(Kind::Scalar) } else { array };
        self.mov_as(mir::Kind::IndexedWrite, array, &[source, offset]);
    }

    /// Each lane reads its own element of the vector that lies a uniform `offset` into `array`.
    pub(crate) fn indirect_vector_move(&mut self, dst: Value, array: Value, offset: Value) {
        self.mov_as(mir::Kind::IndexedRead, dst, &[array, offset]);
    }
}
