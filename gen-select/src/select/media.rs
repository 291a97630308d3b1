//! Blocks of an image's bytes, which the thread moves as a whole.
//!
//! A message takes a tile of at most 32 bytes a row and 256 in all. Its rows lie a power of two apart, as the block's do
//! among the lanes.

use alloc::format;
use alloc::vec::Vec;

use gen_ir::{Id, ImageType, Intrinsic};
use gen_isa::{CondMod, Opcode, Type};
use gen_mir::{ImageOperation, Message};

use super::Selector;
use crate::builder::{Builder, Kind, Value};
use crate::error::Error;
use crate::lower::Image;

const TILE_ROW_BYTES: u32 = 32;
const TILE_BYTES: u32 = 256;
/// The most rows of a block, and the most bytes in each.
const MAX_ROWS: u32 = 64;
const MAX_ROW_BYTES: u32 = 128;

#[derive(Clone, Copy)]
struct Shape {
    element: Type,
    row_bytes: u32,
    rows: u32,
}

/// A part of the block, and the registers that hold it.
#[derive(Clone, Copy)]
struct Tile {
    column: u32,
    row: u32,
    shape: Shape,
    bytes: Value,
    /// The first lane of the sub-group whose block it is.
    lane: u8,
}

impl Shape {
    fn pitch(self) -> u32 {
        self.row_bytes.next_power_of_two()
    }

    /// As much of it as the first `bytes` fill, a power of two.
    fn within(self, bytes: u32) -> Self {
        Self { row_bytes: self.row_bytes.min(bytes), rows: self.rows.min(bytes.div_ceil(self.pitch())), ..self }
    }
}

impl Selector<'_> {
    pub(super) fn media_block(&mut self, id: Id, which: Intrinsic, index: u8, image: Image) {
        let (operands, usage) = (self.function.operands(id), self.usage);
        let (origin, values, writes) =
            ([operands[1], operands[2]], &operands[6..], which == Intrinsic::ImageBlockWrite);
        let count = if writes {
            values.len() as u32
        } else {
            usage.results(id).last().map_or(1, |last| last.0 + 1).next_power_of_two()
        };
        let Some(shape) =
            self.shape(&operands[3..6]).filter(|_| image.ty == ImageType::Image2d && count.is_power_of_two())
        else {
            let rule = format!(
                "a constant size of up to {MAX_ROWS} rows and {MAX_ROW_BYTES} bytes, in whole dwords of a 2D image"
            );
            return self.refuse(id, Error::Unsupported(format!("a block that does not have {rule},")));
        };
        let (pitch, ty, width) = (shape.pitch(), shape.element, self.subgroup_lanes());
        let mut results = Vec::new();
        for (n, result) in usage.results(id) {
            let dst = self.out.vector(Type::UD);
            if shape.row_bytes < pitch || (n + 1) * ty.bytes() * u32::from(width) > pitch * shape.rows {
                self.out.mov(dst, 0u32.into());
            }
            results.push((n, result, dst));
        }
        for first in (0..self.out.width).step_by(width.into()) {
            let tiles = self.tiles(shape.within(count * ty.bytes() * u32::from(width)), first);
            for (n, &value) in (0..).zip(values) {
                let source = self.part(value, ty, 0);
                self.for_runs(&tiles, pitch, n, |out, place| out.mov(place, source));
            }
            for tile in &tiles {
                let registers = self.out.target.registers_for(tile.shape.pitch() * tile.shape.rows) as u8;
                let operation =
                    if writes { ImageOperation::WriteBlock(registers) } else { ImageOperation::ReadBlock(registers) };
                self.send_tile(Message::Image(operation, index), origin, *tile);
            }
            for &(n, _, dst) in &results {
                self.for_runs(&tiles, pitch, n, |out, place| out.mov(dst, place));
            }
        }
        results.into_iter().for_each(|(_, result, dst)| self.define(result, dst));
    }

    fn subgroup_lanes(&self) -> u8 {
        self.out.width >> u8::from(self.frame.has_two_subgroups)
    }

    fn shape(&mut self, operands: &[Id]) -> Option<Shape> {
        let [bytes, width, rows] = [self.known(operands[0])?, self.known(operands[1])?, self.known(operands[2])?];
        let (element, row_bytes) = (Type::integer(bytes, false).filter(|_| bytes <= 4)?, bytes.checked_mul(width)?);
        let fits = (1..=MAX_ROWS).contains(&rows) && (1..=MAX_ROW_BYTES).contains(&row_bytes);
        (fits && row_bytes.is_multiple_of(4)).then_some(Shape { element, row_bytes, rows })
    }

    fn tiles(&mut self, block: Shape, lane: u8) -> Vec<Tile> {
        let (mut tiles, at_once) = (Vec::new(), TILE_BYTES / block.pitch().min(TILE_ROW_BYTES));
        for row in (0..block.rows).step_by(at_once as usize) {
            for column in (0..block.row_bytes).step_by(TILE_ROW_BYTES as usize) {
                let (row_bytes, rows) = (TILE_ROW_BYTES.min(block.row_bytes - column), at_once.min(block.rows - row));
                let shape = Shape { row_bytes, rows, ..block };
                // The header comes first, and a run of lanes may reach past the last row.
                let bytes = self.out.raw(2 * self.out.target.register_bytes() + shape.pitch() * rows, Type::UD);
                tiles.push(Tile { column, row, shape, bytes, lane });
            }
        }
        tiles
    }

    /// Calls `visit` for each run of lanes whose element `n` lies together in a tile, under those lanes.
    fn for_runs(&mut self, tiles: &[Tile], pitch: u32, n: u32, visit: impl Fn(&mut Builder, Value)) {
        let (Some(&Tile { shape, lane, .. }), width) = (tiles.first(), self.subgroup_lanes()) else { return };
        let (ty, header) = (shape.element, self.out.target.register_bytes());
        let lanes = self.out.span().min(width).min((TILE_ROW_BYTES / ty.bytes()) as u8);
        for first in (0..width).step_by(lanes.into()) {
            let start = (n * u32::from(width) + u32::from(first)) * ty.bytes();
            let place = tiles.iter().find_map(|tile| {
                let (column, row) = ((start % pitch).checked_sub(tile.column)?, (start / pitch).checked_sub(tile.row)?);
                let offset = header + row * tile.shape.pitch() + column;
                (column < tile.shape.row_bytes && row < tile.shape.rows)
                    .then(|| tile.bytes.map(|op| op.with_type(ty).offset(offset)))
            });
            place
                .into_iter()
                .for_each(|place| self.out.with(|state| state.lanes(lanes, lane + first), |out| visit(out, place)));
        }
    }

    fn send_tile(&mut self, message: Message, origin: [Id; 2], Tile { column, row, shape, bytes, lane }: Tile) {
        let (target, thread) = (self.out.target, Value::physical(gen_isa::Operand::grf(0, Type::UD)));
        let layout = message.layout(target, 0);
        let header = if layout.data > 0 && !layout.is_split { bytes } else { self.out.one_register(Type::UD) };
        let dword =
            |n: u32| header.as_kind(Kind::Scalar).map(|op| op.with_type(Type::D).offset(layout.address_byte).at(n));
        self.speculatively(8, |out| out.mov(header, thread));
        for (n, (start, offset)) in (0..).zip(origin.into_iter().zip([column, row])) {
            let start = self.int_source(start, true).lane(lane);
            match start.op.imm_bits() {
                Some(bits) => self.out.mov(dword(n), (bits as u32).wrapping_add(offset).into()),
                None => self.out.op(Opcode::Add, dword(n), [start, Value::imm(offset.into(), Type::D)]),
            }
        }
        let rows_shift = if target.has_data_port() { 16 } else { 8 };
        self.out.mov(dword(2), ((shape.rows - 1) << rows_shift | (shape.row_bytes - 1)).into());
        let data = bytes.map(|op| op.offset(target.register_bytes()));
        let send = |out: &mut Builder| match layout.data {
            0 => out.send(message, data, &[header]),
            _ => out.send(message, Value::null(Type::UD), &[header, data][..1 + usize::from(layout.is_split)]),
        };
        if !self.frame.has_two_subgroups {
            return self.if_any_lane(8, send);
        }
        let (active, is_here) = (self.out.votes(false, Builder::say_yes), self.out.flag());
        let own = [active, Value::imm(1 << lane, active.ty())];
        self.out.with(|state| state.scalar().setting(is_here), |out| out.test(Opcode::And, CondMod::Ne, own));
        self.out.with(|state| state.scalar().when(is_here), send);
    }
}
