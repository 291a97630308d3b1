//! A launch that is given on the command line.

use std::path::Path;

use gen_sim::Argument;
use gen_zebin::{ArgumentKind, Binding, ChannelType, ImageType, Kernel, Order, Program};

use super::KernelLaunch;
use super::array::{self, Element, Layout};
use super::image::{self, Wanted};
use crate::failure::Failure;
use crate::files;

/// The most bytes that an argument may ask to be filled in.
const MAX_GENERATED_BYTES: usize = 1 << 30;

#[derive(clap::Args)]
#[group(skip)]
pub(super) struct Words {
    /// The kernel's arguments; see below
    #[arg(value_name = "ARGUMENT", allow_negative_numbers = true)]
    arguments: Vec<String>,
    /// The number of work-items: X, X,Y or X,Y,Z
    #[arg(long, value_name = "SIZE", value_delimiter = ',')]
    global: Vec<u32>,
    /// The size of a work-group
    #[arg(long, value_name = "SIZE", value_delimiter = ',')]
    local: Option<Vec<u32>>,
    /// The id of the first work-item
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    offset: Option<Vec<u32>>,
}

impl Words {
    /// The files that the arguments are read from, each with its argument's place.
    pub fn files(&self) -> impl Iterator<Item = (usize, &Path)> {
        let words = self.arguments.iter().enumerate();
        let paths = words.map(|(index, word)| (index, Path::new(without_format(word).0)));
        paths.filter(|(_, path)| matches!(&*files::extension(path), "npy" | "bin" | "png"))
    }

    pub fn launch(&self, program: &Program, kernel: Option<&str>) -> Result<KernelLaunch, String> {
        let kernel = choose(program, kernel)?;
        let described: Vec<_> = kernel.arguments.iter().filter(|argument| !argument.is_hidden()).collect();
        if described.len() != self.arguments.len() {
            let list: Vec<_> = described.iter().map(|argument| describe(argument)).collect();
            let (name, given) = (&kernel.name, self.arguments.len());
            return Err(format!("`{name}` takes {} arguments, not {given}: {}", list.len(), list.join(", ")));
        }
        let parsed = described.iter().zip(&self.arguments).enumerate().map(|(index, (described, word))| {
            argument(described, word, index as u64)
                .map_err(|error| format!("argument {index}, {}: {error}", describe(described)))
        });
        let (arguments, layouts) = parsed.collect::<Result<_, String>>()?;
        let (global, local, offset) = (self.global.clone(), self.local.clone(), self.offset.clone());
        Ok(KernelLaunch { kernel: kernel.name.clone(), global, local, offset, arguments, layouts })
    }
}

fn choose<'a>(program: &'a Program, name: Option<&str>) -> Result<&'a Kernel, String> {
    let found = match (name, &program.kernels[..]) {
        (Some(name), _) => program.kernel(name),
        (None, [only]) => Some(only),
        (None, []) => return Err("the program has no kernel".into()),
        (None, _) => None,
    };
    let names = || program.kernels.iter().map(|kernel| format!("`{}`", kernel.name)).collect::<Vec<_>>().join(", ");
    found.ok_or_else(|| format!("--kernel must name one of {}", names()))
}

fn describe(argument: &gen_zebin::Argument) -> String {
    let kind = match argument.kind {
        ArgumentKind::Local { .. } => "local memory".into(),
        _ if !argument.type_name.is_empty() => argument.type_name.clone(),
        ArgumentKind::Value { size } => format!("{size} bytes"),
        ArgumentKind::Image { ty, .. } => format!("a {} image", ty.name()),
        ArgumentKind::Sampler { .. } => "a sampler".into(),
        _ => "a buffer".into(),
    };
    let kind = match argument.binding {
        Some(Binding::Resource { group, binding }) => format!("{kind} at @group({group}) @binding({binding})"),
        Some(Binding::PushConstants) => format!("{kind} of push constants"),
        _ => kind,
    };
    if argument.name.is_empty() { kind } else { format!("`{}` ({kind})", argument.name) }
}

fn argument(described: &gen_zebin::Argument, word: &str, seed: u64) -> Result<(Argument, Option<Layout>), String> {
    let opaque = match described.kind {
        ArgumentKind::Local { .. } => {
            let size = word.strip_prefix("local:").unwrap_or(word).parse();
            Some(Argument::Local(size.map_err(|_| format!("`{word}` is no size such as `local:256`"))?))
        }
        ArgumentKind::Image { ty, .. } => Some(image(ty, word)?),
        ArgumentKind::Sampler { .. } => Some(sampler(word)?),
        _ => (word == "null").then_some(Argument::Null),
    };
    if let Some(argument) = opaque {
        return Ok((argument, None));
    }
    let declared = Element::declared(&described.type_name);
    let (layout, mut bytes) = data(word, declared, seed)?;
    if let Some(declared) = declared.filter(|declared| !declared.accepts(layout.element)) {
        let (given, wanted) = (layout.element.name(), declared.name());
        return Err(format!("`{word}` holds {given}, not {wanted}; `hex:` and `.bin` pass bytes as they are"));
    }
    let ArgumentKind::Value { size } = described.kind else { return Ok((Argument::Buffer(bytes), Some(layout))) };
    // A vector of three takes the room of four.
    if layout.shape == [3] && size as usize == 4 * layout.element.size {
        bytes.resize(size as usize, 0);
    }
    Ok((Argument::Bytes(bytes), Some(layout)))
}

/// Takes any `:ORDER` or `:ORDER,CHANNEL` off a word. A path may have a colon too, but then has a dot after it.
fn without_format(word: &str) -> (&str, Option<&str>) {
    word.rsplit_once(':')
        .filter(|(_, format)| !format.contains('.'))
        .map_or((word, None), |(rest, format)| (rest, Some(format)))
}

fn image(ty: ImageType, word: &str) -> Result<Argument, String> {
    let (source, format) = without_format(word);
    let mut names = format.into_iter().flat_map(|format| format.splitn(2, ','));
    let mut wanted = Wanted::new(names.next(), names.next(), source.split('x').map(|it| it.parse().ok()).collect())?;
    if wanted.size.is_none() {
        let bytes = files::read(Path::new(source)).map_err(Failure::into_message)?;
        let read = wanted.read(ty, &files::extension(Path::new(source)), bytes);
        return read.map(|(image, bytes)| Argument::Image(image, bytes)).map_err(|error| format!("{source}: {error}"));
    }
    (wanted.order, wanted.channel) = (wanted.order.or(Some(Order::Rgba)), wanted.channel.or(Some(ChannelType::Unorm8)));
    match wanted.complete(ty)? {
        image if image.bytes() > image::MAX_BYTES => Err("the image is over the limit of 1 GiB".into()),
        image => Ok(Argument::Image(image, vec![0; image.bytes() as usize])),
    }
}

fn sampler(word: &str) -> Result<Argument, String> {
    let sampler = match word.split(',').collect::<Vec<_>>()[..] {
        [addressing, filter] => image::sampler(addressing, filter, false),
        [addressing, filter, "normalized"] => image::sampler(addressing, filter, true),
        _ => Err(format!("`{word}` is no sampler such as `clamp,nearest` or `repeat,linear,normalized`")),
    };
    sampler.map(Argument::Sampler)
}

fn data(word: &str, declared: Option<Element>, seed: u64) -> Result<(Layout, Vec<u8>), String> {
    let read = || files::read(Path::new(word)).map_err(Failure::into_message);
    let (head, values) = word.split_once(':').map_or((word, None), |(head, values)| (head, Some(values)));
    let (name, count) = head.split_once('x').map_or((head, None), |(name, count)| (name, Some(count)));
    let (element, bytes) = match (Element::named(name), values) {
        _ if word.ends_with(".npy") => return Layout::from_npy(read()?).map_err(|error| format!("{word}: {error}")),
        _ if word.ends_with(".bin") => (declared, read()?),
        (None, Some(digits)) if head == "hex" => (declared, array::from_hex(digits)?),
        (Some(element), _) if count.is_some() || values.is_some() => {
            (Some(element), generate(element, count, values.unwrap_or("0"), seed)?)
        }
        _ => match declared {
            Some(element) if values.is_none() => (declared, generate(element, None, word, seed)?),
            _ => return Err(format!("cannot read `{word}`; write a type with values, such as `f32:1.5` or `u32x64`")),
        },
    };
    Ok((Layout::row(element, bytes.len()), bytes))
}

/// `count` elements, or as many as `values` lists: that list over and over, a count from `N..`, or `random` ones.
fn generate(element: Element, count: Option<&str>, values: &str, seed: u64) -> Result<Vec<u8>, String> {
    let count = count.map(|count| count.parse::<usize>().map_err(|_| format!("`{count}` is no count"))).transpose()?;
    if count.is_some_and(|count| count > MAX_GENERATED_BYTES / element.size) {
        return Err("the buffer is over the limit of 1 GiB".into());
    }
    let given_count = || count.ok_or(format!("`{values}` needs a count, as in `{}x64:{values}`", element.name()));
    if values == "random" {
        let float = |bits: u64| element.of_float((bits >> 11) as f64 / (1u64 << 53) as f64);
        let random = |index| if element.is_float() { float(mix(seed << 32 | index)) } else { mix(seed << 32 | index) };
        return Ok(element.pack(given_count()?, random));
    }
    if let Some(first) = values.strip_suffix("..").map(|first| element.parse(first)).transpose()? {
        let float = |index: u64| element.of_float(element.float(first) + index as f64);
        let counting = |index| if element.is_float() { float(index) } else { first.wrapping_add(index) };
        return Ok(element.pack(given_count()?, counting));
    }
    let list = values.split(',').map(|value| element.parse(value.trim())).collect::<Result<Vec<_>, _>>()?;
    match count.unwrap_or(list.len()) {
        count if count < list.len() && values != "0" => {
            Err(format!("{} values do not fit {count} elements", list.len()))
        }
        count => {
            let mut bytes = element.pack(list.len(), |index| list[index as usize]).repeat(count.div_ceil(list.len()));
            bytes.truncate(count * element.size);
            Ok(bytes)
        }
    }
}

/// SplitMix64's output for step `index`: the same "random" data on every run and host.
fn mix(index: u64) -> u64 {
    let state = (index + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let state = (state ^ state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let state = (state ^ state >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    state ^ state >> 31
}
