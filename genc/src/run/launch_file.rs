//! The JSON file of launches.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::path::{Component, Path, PathBuf};

use gen_sim::{Argument, RawBuffer, Report};
use gen_zebin::{ChannelType, Image, ImageType, Order};
use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::image::{self, Wanted};
use super::machine::{self, Machine};
use super::saving::{self, Files, Place};
use super::{Input, KernelLaunch, Launched, RawJob, array, show};
use crate::failure::{self, Failure, Outcome};
use crate::files;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Described {
    kernel: String,
    global: Vec<u32>,
    local: Option<Vec<u32>>,
    offset: Option<Vec<u32>>,
    #[serde(default)]
    args: Vec<Given>,
    printed: Option<PathBuf>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Given {
    /// Present and null for a null pointer.
    #[serde(default, deserialize_with = "present")]
    buffer: Option<Option<PathBuf>>,
    save: Option<PathBuf>,
    bytes: Option<String>,
    local: Option<u32>,
    image: Option<PathBuf>,
    #[serde(rename = "type")]
    ty: Option<String>,
    order: Option<String>,
    channel: Option<String>,
    size: Option<Vec<u32>>,
    sampler: Option<GivenSampler>,
}

impl Given {
    /// The file that it is read from.
    fn source(&self) -> Option<&Path> {
        self.buffer.as_ref().unwrap_or(&self.image).as_deref()
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct GivenSampler {
    #[serde(default)]
    normalized: bool,
    addressing: String,
    filter: String,
}

fn present<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Option<PathBuf>>, D::Error> {
    Option::deserialize(deserializer).map(Some)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Raw {
    raw: Threads,
    #[serde(default)]
    buffers: Vec<Placed>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Threads {
    payload: PathBuf,
    thread_bytes: usize,
    masks: Vec<u32>,
    groups: u64,
    #[serde(default)]
    slm: u32,
    #[serde(default)]
    scratch: u32,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Placed {
    buffer: PathBuf,
    address: u64,
    #[serde(default)]
    bti: Vec<u8>,
    /// Makes it a picture of bytes, with rows of this many.
    pitch: Option<NonZeroU32>,
    save: Option<PathBuf>,
}

/// Runs every launch of the file at `path`. One that fails does not stop the others.
pub(super) fn run(
    path: &Path,
    input: &Input,
    machine: &Machine<'_>,
    out_dir: Option<&Path>,
    files: &mut Files,
) -> Outcome<Vec<Launched>> {
    let bytes = files::read(path)?;
    let text = &*files::text(path, &bytes, "a launch file")?;
    let launches: Vec<&RawValue> = match text.trim_start().starts_with('[') {
        true => serde_json::from_str(text),
        false => serde_json::from_str(text).map(|launch| vec![launch]),
    }
    .map_err(|error| {
        let at = offset(text, &error);
        Failure::in_source(path, text, at..(at + 1).min(text.len()), error)
    })?;
    let mut folders =
        Folders { input: path.parent().unwrap_or(Path::new("")), output: out_dir.unwrap_or(Path::new(".")), files };
    let run = |launch: &RawValue| {
        let json = launch.get();
        let malformed = |error| malformed(path, text, json, &error);
        let keys: BTreeMap<String, IgnoredAny> = serde_json::from_str(json).map_err(malformed)?;
        match keys.contains_key("raw") {
            true => folders.run_raw(&serde_json::from_str(json).map_err(malformed)?, input, machine),
            false => folders.run_described(serde_json::from_str(json).map_err(malformed)?, input, machine),
        }
    };
    Ok(launches.into_iter().map(run).collect())
}

/// The byte of `json` that an error is about.
fn offset(json: &str, error: &serde_json::Error) -> usize {
    let line_start: usize = json.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
    (line_start + error.column().saturating_sub(1)).min(json.len())
}

/// An error in one launch, whose `json` is a part of `text`, with its place in the file.
fn malformed(path: &Path, text: &str, json: &str, error: &serde_json::Error) -> String {
    let at = json.as_ptr().addr() - text.as_ptr().addr() + offset(json, error);
    let before = &text[..text.floor_char_boundary(at)];
    let (line, column) =
        (1 + before.matches('\n').count(), 1 + before.chars().rev().take_while(|&c| c != '\n').count());
    let message = error.to_string();
    let cause = message.rsplit_once(" at line ").map_or(message.as_str(), |(cause, _)| cause);
    format!("{}:{line}:{column}: {cause}", path.display())
}

/// What the file's paths are relative to.
struct Folders<'a> {
    input: &'a Path,
    output: &'a Path,
    files: &'a mut Files,
}

impl Folders<'_> {
    /// The dot keeps a file that is called `-` from being standard input.
    fn source(&self, path: &Path) -> PathBuf {
        self.input.join(".").join(path)
    }

    fn read(&self, path: &Path) -> Result<Vec<u8>, String> {
        files::read(&self.source(path)).map_err(Failure::into_message)
    }

    /// Where the arguments of a launch are saved, given the file that each is read from and its `save`.
    fn destinations<'p>(
        &mut self,
        arguments: impl Iterator<Item = (Option<&'p Path>, Option<&'p Path>)> + Clone,
    ) -> Result<Vec<Place>, String> {
        let numbered = arguments.enumerate();
        let sources: Vec<_> =
            numbered.clone().filter_map(|(index, (path, _))| Some((index, self.source(path?)))).collect();
        self.files.note_sources(&sources);
        let destination = |(index, path): (usize, &Path)| match path
            .components()
            .all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
        {
            true => Ok((index, self.output.join(path))),
            false => Err(format!("`save` path {} leaves the output folder", path.display())),
        };
        let saves = numbered.filter_map(|(index, (_, save))| Some((index, save?)));
        let saves = saves.map(destination).collect::<Result<Vec<_>, _>>()?;
        self.files.check_saves(&sources, &saves).map(|()| saves)
    }

    fn argument(&self, given: &Given) -> Result<Argument, String> {
        let Given { buffer, bytes, local, image, sampler, save, ty, order, channel, size } = given;
        if image.is_none() && (ty.is_some() || order.is_some() || channel.is_some() || size.is_some()) {
            return Err("only an `image` has a `type`, an `order`, a `channel` and a `size`".into());
        }
        match (buffer, bytes, *local, image, sampler, save) {
            (Some(Some(path)), None, None, None, None, _) => self.read(path).map(Argument::Buffer),
            (Some(None), None, None, None, None, None) => Ok(Argument::Null),
            (None, Some(digits), None, None, None, None) => array::from_hex(digits).map(Argument::Bytes),
            (None, None, Some(size), None, None, None) => Ok(Argument::Local(size)),
            (None, None, None, Some(path), None, _) => self.image(path, given),
            (None, None, None, None, Some(it), None) => {
                image::sampler(&it.addressing, &it.filter, it.normalized).map(Argument::Sampler)
            }
            _ => Err("it needs exactly one of `buffer`, `bytes`, `local`, `image` and `sampler`, and `save` needs a buffer or an image".into()),
        }
    }

    fn image(&self, path: &Path, Given { ty, order, channel, size, save, .. }: &Given) -> Result<Argument, String> {
        let ty = image::image_type(ty.as_deref().unwrap_or("2d"))?;
        let wanted = Wanted::new(order.as_deref(), channel.as_deref(), size.clone())?;
        let read = wanted.read(ty, &files::extension(path), self.read(path)?);
        let (image, bytes) = read.map_err(|error| format!("{}: {error}", path.display()))?;
        if save.as_deref().is_some_and(|save| files::extension(save) == "png") {
            image::png_format(&image)?;
        }
        Ok(Argument::Image(image, bytes))
    }

    fn run_described(
        &mut self,
        Described { kernel, global, local, offset, args, printed }: Described,
        input: &Input,
        machine: &Machine<'_>,
    ) -> Launched {
        let paths = args.iter().map(|given| (given.source(), given.save.as_deref()));
        let mut saves = self.destinations(paths.chain([(None, printed.as_deref())]))?;
        let printed = saves.pop_if(|_| printed.is_some());
        let numbered = args.iter().enumerate();
        let arguments =
            numbered.map(|(index, given)| self.argument(given).map_err(|error| format!("argument {index}: {error}")));
        let arguments = arguments.collect::<Result<_, _>>()?;
        let mut launch = KernelLaunch { kernel, global, local, offset, arguments, layouts: vec![None; args.len()] };
        let report = machine.run(input.program()?, &mut launch)?;
        save_all(&saves, report.as_ref(), |(index, path)| match &launch.arguments[*index] {
            Argument::Image(image, texels) => image::file(image, texels, &files::extension(path)).map(Cow::Owned),
            other => Ok(other.bytes().into()),
        })?;
        match (report.as_ref().map(|report| &report.printed.text), printed) {
            (Some(text), Some((_, path))) => saving::save(&path, &[text])?,
            (Some(text), None) => machine::print(text)?,
            (None, Some(_)) => {
                return Err("a GPU's runtime prints to standard output, so `printed` needs --check".into());
            }
            (None, None) => {}
        }
        Ok(report)
    }

    fn raw_buffer(&self, Placed { buffer: path, address, bti, pitch, .. }: &Placed) -> Result<RawBuffer, String> {
        let buffer = RawBuffer::new(self.read(path)?, *address, bti);
        let Some(pitch) = *pitch else { return Ok(buffer) };
        let size = [pitch.get(), buffer.bytes.len() as u32 / pitch];
        let image = Image::new(ImageType::Image2d, Order::R, ChannelType::Unorm8, &size);
        Ok(buffer.with_image(image.map_err(|error| format!("{}: {error}", path.display()))?))
    }

    fn run_raw(&mut self, Raw { raw, buffers }: &Raw, input: &Input, machine: &Machine<'_>) -> Launched {
        let paths = buffers.iter().map(|placed| (Some(placed.buffer.as_path()), placed.save.as_deref()));
        let saves = self.destinations(paths.chain([(Some(raw.payload.as_path()), None)]))?;
        let mut job = RawJob {
            payload: self.read(&raw.payload)?,
            thread_bytes: raw.thread_bytes,
            masks: raw.masks.clone(),
            groups: raw.groups,
            local_bytes: raw.slm,
            scratch_bytes: raw.scratch,
            buffers: buffers.iter().map(|placed| self.raw_buffer(placed)).collect::<Result<_, String>>()?,
        };
        let report = machine.run_raw(input.bare_code()?, &mut job)?;
        save_all(&saves, Some(&report), |(index, _)| Ok(job.buffers[*index].bytes.as_slice().into()))?;
        Ok(Some(report))
    }
}

/// Saves the buffers of a launch, with a warning for each that has undefined bytes.
fn save_all<'a>(
    saves: &[Place],
    report: Option<&Report>,
    contents: impl Fn(&Place) -> Result<Cow<'a, [u8]>, String>,
) -> Result<(), String> {
    saves.iter().try_for_each(|place @ (index, path)| {
        if let Some(note) = report.and_then(|report| show::undefined_bytes(report.undefined(*index))) {
            failure::warn(format_args!("{}: {note}", path.display()));
        }
        saving::save(path, &[&contents(place)?])
    })
}
