//! Reads and writes of texels.

use gen_ir::{AccessQualifier, Id, Intrinsic};
use gen_isa::{Lookup, Type};
use gen_mir::{ImageOperation, Message};

use super::Selector;
use crate::builder::{Builder, Sender, Value};
use crate::lower::{Image, lost_handle};

/// The dword of a typed write's header that has a bit for each lane that may write.
const PIXEL_MASK: u8 = 7;

impl Selector<'_> {
    pub(super) fn image(&mut self, id: Id, which: Intrinsic) {
        let operands = self.function.operands(id);
        let entry =
            self.known(operands[0]).and_then(|it| Some((it as u8, *self.frame.bindings.images.get(it as usize)?)));
        let Some((index, image)) = entry else { return self.refuse(id, lost_handle()) };
        match which {
            Intrinsic::ImageRead if !image.is_read_by_sampler(self.out.target) => {
                self.read_texel(id, index, &operands[1..][..image.ty.coordinates()]);
            }
            Intrinsic::ImageRead => self.sample(id, index, image, None, &operands[1..]),
            Intrinsic::ImageSample | Intrinsic::ImageSampleInt => {
                let sampler = self.known(operands[1]).map(|sampler| sampler as u8);
                self.sample(id, index, image, sampler, &operands[2..]);
            }
            Intrinsic::ImageWrite => {
                let channels = if image.ty.is_depth() { 1 } else { 4 };
                self.write_texel(index, &operands[1..][..image.ty.coordinates()], &operands[4..][..channels]);
            }
            _ => self.media_block(id, which, index, image),
        }
    }

    fn sample(&mut self, id: Id, index: u8, image: Image, sampler: Option<u8>, coordinates: &[Id]) {
        let (target, lanes) = (self.out.target, self.out.span());
        let Some((last_channel, _)) = self.usage.results(id).last() else { return };
        let lookup = match (sampler, target.has_level_zero_lookups()) {
            (Some(_), true) => Lookup::SampleLevelZero,
            (Some(_), false) => Lookup::Sample,
            (None, true) => Lookup::LoadLevelZero,
            (None, false) => Lookup::Load,
        };
        let (all, last_axis) = (lookup.parameters(target), image.ty.coordinates() as u8 - 1);
        let parameters = all.iter().position(|&axis| axis == Some(last_axis)).map_or(0, |last| last + 1);
        let channels = if target.has_level_zero_lookups() { last_channel as u8 + 1 } else { 4 };
        let operation =
            ImageOperation::Sample { lookup, sampler: sampler.unwrap_or(0), parameters: parameters as u8, channels };
        let message = Message::Image(operation, index);

        let (first, rest) =
            all[..parameters].split_at(if message.layout(target, lanes).is_split { 1 } else { parameters });
        let first = self.parameters(first, coordinates, Value::NONE);
        let second = if rest.is_empty() { Value::NONE } else { self.parameters(rest, coordinates, first) };
        let response = self.out.data_payload(Sender::Lanes(lanes), channels.into());
        self.out.in_pieces(lanes, |out| out.send(message, response, &[first, second]));
        if image.access == AccessQualifier::ReadWrite {
            // Nothing else keeps a later write from overtaking the read.
            self.out.mov(Value::null(Type::UD), response);
        }
        let response = self.out.kept(response, channels.into());
        for (channel, result) in self.usage.results(id) {
            self.define(result, self.out.component(response, lanes, channel));
        }
    }

    /// A payload with the coordinates of some axes, and 0 for the level. It does not overlap the `other` one.
    fn parameters(&mut self, axes: &[Option<u8>], coordinates: &[Id], other: Value) -> Value {
        if let &[Some(axis)] = axes
            && let Some(own) = self.datum_in_place(&[(coordinates[usize::from(axis)], 0)], other)
        {
            return own;
        }
        let lanes = self.out.span();
        let payload = self.out.data_payload(Sender::Lanes(lanes), axes.len() as u32);
        for (n, &axis) in (0..).zip(axes) {
            match axis {
                Some(axis) => self.write_data(payload, lanes, &[(coordinates[usize::from(axis)], 4 * n)], Some(other)),
                None => self.out.mov(self.out.component(payload, lanes, n), 0u32.into()),
            }
        }
        payload
    }

    fn read_texel(&mut self, id: Id, index: u8, coordinates: &[Id]) {
        let Some((last_channel, _)) = self.usage.results(id).last() else { return };
        let operation = ImageOperation::Read { coordinates: coordinates.len() as u8, channels: last_channel as u8 + 1 };
        let (message, span) = (Message::Image(operation, index), self.out.span());
        let lanes = message.max_lanes(self.out.target).min(span);
        let payload = self.out.data_payload(Sender::Lanes(lanes), coordinates.len() as u32);
        (0..).zip(coordinates).for_each(|(n, &id)| self.write_data(payload, lanes, &[(id, 4 * n)], None));
        let response = self.out.data_payload(Sender::Lanes(lanes), last_channel + 1);
        self.out.in_pieces(lanes, |out| out.send(message, response, &[payload]));
        for (channel, result) in self.usage.results(id) {
            let mut value = self.out.component(response, lanes, channel);
            if lanes < span {
                let pieces = core::mem::replace(&mut value, self.out.vector(Type::UD));
                self.out.mov(value, pieces);
            } else {
                value = self.out.kept(value, 1);
            }
            self.define(result, value);
        }
    }

    fn write_texel(&mut self, index: u8, coordinates: &[Id], channels: &[Id]) {
        let operation = ImageOperation::Write { coordinates: coordinates.len() as u8, channels: channels.len() as u8 };
        let (target, message) = (self.out.target, Message::Image(operation, index));
        let lanes = message.max_lanes(target).min(self.out.span());
        let (layout, sender) = (message.layout(target, lanes), Sender::Lanes(lanes));
        let [address, values] = [layout.address, layout.data].map(|registers| self.out.components_in(registers, lanes));
        let header = address - coordinates.len() as u32;
        let (first, second) = match layout.is_split {
            true => (self.out.data_payload(sender, address), self.out.data_payload(sender, values)),
            false => (self.out.unlaned_payload(sender, address + values), Value::NONE),
        };
        // One message after the other, so that a wide kernel does not hold all the payloads at once.
        for lane in (0..self.out.width).step_by(lanes.into()) {
            let data = if layout.is_split { second } else { self.out.component(first, lanes, address) };
            if header > 0 {
                self.out.with(|state| state.lanes(lanes, lane).unmasked(), |out| out.mov(first, 0u32.into()));
                self.out.mov(first.lane(lane + PIXEL_MASK), 0xFFFFu32.into());
            }
            for (payload, start, values) in [(first, header, coordinates), (data, 0, channels)] {
                for (n, &id) in (start..).zip(values) {
                    let (slot, source) = (self.out.component(payload, lanes, n), self.dword_source(id));
                    let write =
                        if coordinates.contains(&id) && channels.contains(&id) { Builder::mov } else { Builder::copy };
                    self.out.with(|state| state.lanes(lanes, lane), |out| write(out, slot, source));
                }
            }
            self.out.with(
                |state| state.lanes(lanes, lane),
                |out| out.send(message, Value::null(Type::UD), &[first, second]),
            );
        }
    }

    /// What a move to a dword can read, to give it the value's bits.
    pub(super) fn dword_source(&mut self, id: Id) -> Value {
        let value = self.value(id);
        if self.is_extension(id, value) { value } else { self.bit_source(id, Type::UD) }
    }
}
