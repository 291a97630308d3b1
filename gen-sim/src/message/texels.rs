//! Messages that read or write a texel for each lane.

use gen_isa::{Lookup, Target};
use gen_zebin::{Filter, Image, Sampler};
use smallvec::SmallVec;

use super::pattern::CACHE_LINE;
use super::transfer::{Element, Transfer};
use crate::check::races::Kind;
use crate::error::{Outcome, fault};
use crate::image::{self, BoundImage, Colour, Format};
use crate::memory::{Reach, Space};
use crate::operand::size_mask;
use crate::registers::{Tracked, garbage, lanes_of};

/// A sampler message, apart from its surface.
#[derive(Clone, Copy)]
pub(super) struct Query {
    pub lookup: Lookup,
    /// The state, if the lookup obeys one.
    pub sampler: Option<Sampler>,
    pub parameters: usize,
    pub channels: usize,
}

impl Transfer<'_, '_, '_> {
    /// A lane whose parameters are undefined gets an undefined colour: the sampler cannot stray.
    pub(super) fn sample(&mut self, target: Target, surface: BoundImage, query: Query, lanes: u32) -> Outcome {
        let (message, row) = (self.send.message, 4 * usize::from(self.send.message.lanes));
        let dropped =
            if message.header { self.send.header(self.registers, 2, "a sample's channels")? >> 12 } else { 0 };
        let kept: SmallVec<[usize; 4]> = lanes_of(!dropped & 15).collect();
        if query.channels > kept.len() || query.channels < kept.len() && !target.has_level_zero_lookups() {
            fault!(Illegal, "the sampler returns {} channels, not {}", kept.len(), query.channels);
        }
        let first = usize::from(message.header) * target.register_bytes() as usize;
        let mut colours = [None; 32];
        for lane in lanes_of(lanes) {
            let (mut coordinates, mut level, mut undefined) = ([0; 3], 0, 0);
            for (n, &axis) in query.lookup.parameters(target).iter().enumerate().take(query.parameters) {
                let parameter = self.registers.dword(self.send.at(first + n * row + 4 * lane));
                if axis.is_none_or(|axis| usize::from(axis) < surface.image.size().len()) {
                    *axis.map_or(&mut level, |axis| &mut coordinates[usize::from(axis)]) = parameter.bits;
                    undefined |= parameter.undefined;
                }
            }
            colours[lane] = match query.sampler {
                _ if undefined != 0 => None,
                _ if query.lookup == Lookup::Size => Some(size_of(&surface.image)),
                Some(sampler) => self.filter(surface, sampler, coordinates.map(f32::from_bits), lane)?,
                None if level != 0 => Some(Format::of(&surface.image).border()),
                None => self.fetch(surface, coordinates.map(|it| (it as i32).into()), lane)?,
            };
        }
        for lane in lanes_of(lanes) {
            for (n, &channel) in kept.iter().enumerate().take(query.channels) {
                let at = self.send.response.start + n * row + 4 * lane;
                match colours[lane] {
                    Some(colour) => self.registers.set_dword(at, colour[channel]),
                    None => self.registers.spoil(at, 4),
                }
            }
        }
        Ok(())
    }

    /// The sampler neither blends integers nor has a border for them.
    fn filter(&mut self, surface: BoundImage, sampler: Sampler, at: [f32; 3], lane: usize) -> Outcome<Option<Colour>> {
        let Some(taps) = image::taps(&surface.image, sampler, at) else { return Ok(None) };
        let (nearest, has_integers) = (taps[0].0, Format::of(&surface.image).has_integers());
        if has_integers && (sampler.filter == Filter::Linear || surface.offset(nearest).is_none()) {
            return Ok(None);
        } else if taps.len() == 1 {
            return self.fetch(surface, nearest, lane);
        }
        let mut sums = [0.0; 4];
        for (place, weight) in taps {
            let Some(colour) = self.fetch(surface, place, lane)? else { return Ok(None) };
            sums.iter_mut().zip(colour).for_each(|(sum, bits)| *sum += weight * f64::from(f32::from_bits(bits)));
        }
        Ok(Some(sums.map(|sum| (sum as f32).to_bits())))
    }

    /// A texel, or the border. It is `None` if it is undefined, or if the sampler's cache may still hold what this
    /// thread has overwritten.
    fn fetch(&mut self, surface: BoundImage, place: [i64; 3], lane: usize) -> Outcome<Option<Colour>> {
        let format = Format::of(&surface.image);
        let Some(address) = surface.offset(place) else { return Ok(Some(format.border())) };
        let (space, size) = (Space::Buffer(surface.buffer), surface.image.texel_bytes() as usize);
        self.watch(Element { space, address, size, lane }, Kind::Read).map_err(|it| it.in_lanes(1 << lane))?;
        if surface.is_updated && self.port.own.stale_texels.contains(&(surface.buffer, address)) {
            return Ok(None);
        }
        Ok(self.port.readable(space, address, &Reach::dense(size)).map(|texel| format.decode(texel.bytes)))
    }

    /// The load/store cache sees the thread's own writes.
    pub(super) fn read_texels(&mut self, surface: BoundImage, coordinates: usize, channels: u8, lanes: u32) -> Outcome {
        let (row, mut colours) = (4 * usize::from(self.send.message.lanes), [None; 32]);
        for lane in lanes_of(lanes) {
            let place = self.texel_place(surface, coordinates, lane)?;
            colours[lane] = self.fetch(BoundImage { is_updated: false, ..surface }, place, lane)?;
        }
        for (n, channel) in lanes_of(channels.into()).enumerate() {
            for (lane, at) in lanes_of(lanes).map(|lane| (lane, self.send.response.start + n * row + 4 * lane)) {
                match colours[lane] {
                    Some(colour) => self.registers.set_dword(at, colour[channel]),
                    None => self.registers.spoil(at, 4),
                }
            }
        }
        Ok(())
    }

    /// The coordinates of a lane of a typed message.
    fn texel_place(&self, surface: BoundImage, coordinates: usize, lane: usize) -> Outcome<[i64; 3]> {
        let (row, mut place) = (4 * usize::from(self.send.message.lanes), [0; 3]);
        for (axis, coordinate) in place.iter_mut().enumerate().take(coordinates.min(surface.image.size().len())) {
            let given = self.registers.dword(self.send.addresses + axis * row + 4 * lane);
            if self.registers.doubts(given.undefined) != 0 {
                fault!(Undefined in 1 << lane, "the texel that lane {lane} {}", if self.send.message.writes_memory() { "writes" } else { "reads" });
            }
            *coordinate = given.bits.into();
        }
        Ok(place)
    }

    /// A write outside the image is dropped. A channel that the image has and the message lacks becomes undefined.
    pub(super) fn write_texels(
        &mut self,
        surface: BoundImage,
        coordinates: usize,
        channels: u8,
        lanes: u32,
    ) -> Outcome {
        let (format, row) = (Format::of(&surface.image), 4 * usize::from(self.send.message.lanes));
        let (space, size) = (Space::Buffer(surface.buffer), surface.image.channel_type().bytes() as usize);
        let mut lines = SmallVec::<[u64; 8]>::new();
        for lane in lanes_of(lanes) {
            let Some(start) = surface.offset(self.texel_place(surface, coordinates, lane)?) else { continue };
            for position in 0..surface.image.order().channels() as usize {
                let channel = format.channel_at(position);
                let given = match channels >> channel & 1 {
                    0 => Tracked { bits: garbage(lane).into(), undefined: !0 },
                    _ => self.registers.dword(self.send.data + channel * row + 4 * lane),
                };
                let value =
                    Tracked { bits: format.encode(given.bits), undefined: if given.undefined == 0 { 0 } else { !0 } };
                let element = Element { space, address: start + (position * size) as u64, size, lane };
                let value = value.map(|bits| u64::from(bits) & size_mask(size));
                self.store(element, value).map_err(|problem| problem.in_lanes(1 << lane))?;
            }
            if surface.is_updated {
                self.port.own.stale_texels.insert((surface.buffer, start));
            }
            lines.extend(Some(start / u64::from(CACHE_LINE)).filter(|line| !lines.contains(line)));
        }
        self.turns += lines.len() as u32;
        Ok(())
    }
}

/// What `resinfo` gives. An array's layers follow its last axis.
fn size_of(image: &Image) -> Colour {
    let mut sizes = [0, 0, 0, 1];
    sizes.iter_mut().zip(image.size()).for_each(|(size, &given)| *size = given);
    sizes
}
