//! Products of matrices, and their rectangles in memory.

use alloc::vec::Vec;

use super::datum::Datum;
use super::item::Item;
use super::state::State;
use super::subgroup::each;
use super::{Fault, FaultKind};
use crate::matrix::{FACTOR_BYTES, Factor, Rectangle};
use crate::{Access, Intrinsic, Space, Type};

fn require<T>(found: Option<T>, otherwise: &'static str) -> Result<T, Fault> {
    found.ok_or_else(|| Fault::new(FaultKind::Message, otherwise))
}

/// Element `index` of those that are packed into the low `bits` of each of some values.
fn element(values: &[Datum], bits: u32, factor: Factor, index: u32) -> Option<f64> {
    let (first, unused) = (index * factor.bits(), 64 - factor.bits());
    let value = values[(first / bits) as usize];
    let [field, unspecified] = [value.bits, value.unspecified].map(|it| it >> (first % bits) << unused);
    (unspecified == 0).then(|| match factor {
        Factor::I8 | Factor::I4 => (field as i64 >> unused) as f64,
        Factor::U8 | Factor::U4 => (field >> unused) as f64,
        Factor::F16 => Type::F16.decode_float(field >> unused),
        Factor::Bfloat16 => Type::F32.decode_float(field >> 32),
    })
}

/// Completes the product at which the work-items in `lanes` wait. A float's sum is rounded after each dword.
pub(super) fn multiply(width: u32, items: &mut [Item<'_>], lanes: u32) -> Result<(), Fault> {
    let is_whole = matches!(width, 8 | 16) && lanes.count_ones() == width;
    require(is_whole.then_some(()), "a product of matrices takes a whole sub-group of 8 or 16")?;
    let all: Vec<Vec<Datum>> = each(lanes).map(|lane| items[lane].waiting_operands()).collect();
    let [left, right] = require(Factor::pair(all[0][0].bits as u32, all[0][1].bits as u32), "no such factors")?;
    for (item, own) in items.iter_mut().zip(&all) {
        let mut results = alloc::vec![Datum::unspecified(Type::I32); Intrinsic::MatrixMad.results().len()];
        for (result, at) in results.iter_mut().zip((10..own.len() - 1).step_by(2)) {
            let row: Vec<Datum> = all.iter().map(|operands| operands[at]).collect();
            let product =
                |k| Some(element(&row, 8 * FACTOR_BYTES / width, left, k)? * element(&own[2..], 32, right, k)?);
            let (step, add) = (32 / left.bits(), |sum: u64, more: f64| match left.is_float() {
                true => Type::F32.encode_float(Type::F32.decode_float(sum) + more),
                false => sum.wrapping_add_signed(more as i64) & Type::I32.mask(),
            });
            let dword = |sum, n: u32| Some(add(sum, (n * step..(n + 1) * step).map(product).sum::<Option<f64>>()?));
            *result = own[at + 1].get().and_then(|sum| (0..8).try_fold(sum, dword)).map_or(*result, Datum::known);
        }
        item.complete_intrinsic(results);
    }
    Ok(())
}

/// Moves one work-item's values of a rectangle.
pub(super) fn transfer(
    state: &mut State<'_>,
    which: Intrinsic,
    operands: &[Datum],
    lane: u32,
) -> Result<Vec<Datum>, Fault> {
    let known = operands[..Rectangle::OPERANDS.end].iter().map(|operand| operand.get()).collect::<Option<Vec<_>>>();
    let known = require(known, "a rectangle's place is unspecified")?;
    let [width, height, pitch, x, y] = [1, 2, 3, 4, 5].map(|n| i64::from(known[n] as i32));
    let shape = Rectangle::new(core::array::from_fn(|n| known[Rectangle::OPERANDS.start + n] as u32));
    let is_write = which == Intrinsic::RectangleWrite;
    let shape = require(
        shape.filter(|it| state.width == Rectangle::LANES && (it.is_writable() || !is_write)),
        "no such rectangle",
    )?;
    let (mut results, mut given) = (Vec::new(), operands[Rectangle::OPERANDS.end..].iter());
    for share in shape.shares().filter(|_| which != Intrinsic::RectanglePrefetch) {
        let (mut value, sent) = (Datum::default(), given.next().copied().unwrap_or(Datum::unspecified(Type::I32)));
        for byte in 0..share.bytes {
            let Some((row, within)) = shape.place(share.start + lane * share.bytes + byte) else { continue };
            let left = (x + i64::from(share.rectangle * shape.columns)) * i64::from(shape.element_bytes);
            let (column, row) = (left + i64::from(within), y + i64::from(row));
            if !(0..width).contains(&column) || !(0..height).contains(&row) {
                continue;
            }
            let (address, access) =
                (Datum::known(known[0].wrapping_add_signed(row * pitch + column)), Access::new(Space::Global, 1));
            if is_write {
                let [bits, unspecified] = [sent.bits, sent.unspecified].map(|it| it >> (8 * byte) & 0xFF);
                state.memory.store(address, Type::I8, access, Datum { bits, unspecified })?;
            } else {
                let read = state.memory.load(address, Type::I8, access)?;
                value.bits |= read.bits << (8 * byte);
                value.unspecified |= read.unspecified << (8 * byte);
            }
        }
        results.push(value);
    }
    results.resize(which.results().len(), Datum::unspecified(Type::I32));
    Ok(results)
}
