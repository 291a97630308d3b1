//! Images and samplers as arguments: from their names, and from and to PNG and NumPy files.

use std::io::Cursor;

use gen_zebin::{Addressing, ChannelType, Filter, Image, ImageType, Order, Sampler};
use png::{BitDepth, ColorType, Transformations};

use super::array::{Element, Layout};

/// The most bytes of an image that is unpacked or made up.
pub(super) const MAX_BYTES: u64 = 1 << 30;

/// Each channel type with the NumPy type that holds it. Of two, an array gets the first.
const ELEMENTS: [(ChannelType, &str); 12] = {
    use ChannelType::*;
    [
        (Unorm8, "u8"),
        (Unorm16, "u16"),
        (Uint8, "u8"),
        (Uint16, "u16"),
        (Uint32, "u32"),
        (Sint8, "i8"),
        (Sint16, "i16"),
        (Sint32, "i32"),
        (Snorm8, "i8"),
        (Snorm16, "i16"),
        (Half, "f16"),
        (Float, "f32"),
    ]
};

/// The one of `all` with this name.
fn named<T: Copy>(all: &[T], name_of: fn(T) -> &'static str, what: &str, name: &str) -> Result<T, String> {
    all.iter().copied().find(|&each| name_of(each) == name).ok_or_else(|| {
        let names: Vec<_> = all.iter().map(|&each| name_of(each)).collect();
        format!("the {what} `{name}` is not supported; these are: {}", names.join(", "))
    })
}

pub(super) fn image_type(name: &str) -> Result<ImageType, String> {
    named(ImageType::ALL, ImageType::name, "image type", name)
}

pub(super) fn sampler(addressing: &str, filter: &str, normalized: bool) -> Result<Sampler, String> {
    let addressing = named(Addressing::ALL, Addressing::name, "addressing", addressing)?;
    Ok(Sampler::new(addressing, named(Filter::ALL, Filter::name, "filter", filter)?).normalized(normalized))
}

/// What the user has said of an image. A PNG or NumPy file tells the rest.
pub(super) struct Wanted {
    pub order: Option<Order>,
    pub channel: Option<ChannelType>,
    pub size: Option<Vec<u32>>,
}

impl Wanted {
    pub fn new(order: Option<&str>, channel: Option<&str>, size: Option<Vec<u32>>) -> Result<Self, String> {
        let order = order.map(|name| named(Order::ALL, Order::name, "channel order", name)).transpose()?;
        let channel =
            channel.map(|name| named(ChannelType::ALL, ChannelType::name, "channel type", name)).transpose()?;
        Ok(Self { order, channel, size })
    }

    /// The image of a file with this `extension`. Any but `png` and `npy` means bare texels.
    pub fn read(self, ty: ImageType, extension: &str, bytes: Vec<u8>) -> Result<(Image, Vec<u8>), String> {
        let (layout, mut bytes) = match extension {
            "png" => from_png(&bytes, self.order.map(Order::channels))?,
            "npy" => Layout::from_npy(bytes)?,
            _ => return Ok((self.complete(ty)?, bytes)),
        };
        let image = self.of_array(ty, &layout)?;
        if extension == "png" {
            swap_red_and_blue(&image, &mut bytes);
        }
        Ok((image, bytes))
    }

    pub fn complete(self, ty: ImageType) -> Result<Image, String> {
        let Self { order: Some(order), channel: Some(channel), size: Some(size) } = self else {
            return Err(
                "an image that is not from a PNG or NumPy file needs an order, a channel type and a size".into()
            );
        };
        Image::new(ty, order, channel, &size).map_err(|error| error.to_string())
    }

    /// An array has the image's axes from the last to x, and then any for the channels.
    fn of_array(self, ty: ImageType, Layout { element, shape }: &Layout) -> Result<Image, String> {
        let (size, order) = match shape.split_at_checked(ty.max_size().len()) {
            Some((size, [] | [1])) if matches!(ty, ImageType::Image2dDepth | ImageType::Image2dArrayDepth) => {
                (size, Order::Depth)
            }
            Some((size, [] | [1])) => (size, Order::R),
            Some((size, [2])) => (size, Order::Rg),
            Some((size, [4])) => (size, Order::Rgba),
            _ => {
                return Err(format!(
                    "the file holds {}{shape:?}, which is no {} image of 1, 2 or 4 channels",
                    element.name(),
                    ty.name()
                ));
            }
        };
        let size: Vec<_> = size.iter().rev().map(|&extent| u32::try_from(extent).unwrap_or(u32::MAX)).collect();
        let mut fitting = ELEMENTS.iter().filter(|row| row.1 == element.name()).map(|row| row.0);
        let channel = fitting.find(|&channel| self.channel.is_none_or(|wanted| wanted == channel));
        let is_as_wanted = self.order.is_none_or(|wanted| wanted.channels() == order.channels())
            && self.size.as_ref().is_none_or(|wanted| *wanted == size);
        match channel {
            Some(_) if is_as_wanted => {
                Self { order: self.order.or(Some(order)), channel, size: Some(size) }.complete(ty)
            }
            _ => Err(format!(
                "the file holds {}{shape:?}, which is not an image of that format and size",
                element.name()
            )),
        }
    }
}

/// An image as a NumPy array.
pub(super) fn layout(image: &Image) -> Layout {
    let element = ELEMENTS.iter().find(|row| row.0 == image.channel_type()).and_then(|row| Element::named(row.1));
    let channels = Some(image.order().channels()).filter(|&channels| channels > 1);
    let shape = image.size().iter().rev().copied().chain(channels).map(u64::from).collect();
    Layout { shape, ..Layout::row(element, 0) }
}

/// A PNG file has red first.
fn swap_red_and_blue(image: &Image, texels: &mut [u8]) {
    if matches!(image.order(), Order::Bgra | Order::Sbgra) {
        texels.chunks_exact_mut(4).for_each(|texel| texel.swap(0, 2));
    }
}

/// Any picture becomes four channels, unless it is grey and fewer `channels` are wanted.
fn from_png(file: &[u8], channels: Option<u32>) -> Result<(Layout, Vec<u8>), String> {
    let failed = |error| format!("the PNG file cannot be read: {error}");
    let (mut decoder, channels) = (png::Decoder::new(Cursor::new(file)), channels.unwrap_or(4));
    decoder.set_transformations(if channels == 1 {
        Transformations::EXPAND
    } else {
        Transformations::EXPAND | Transformations::ALPHA
    });
    let mut reader = decoder.read_info().map_err(failed)?;
    let length = reader.output_buffer_size().filter(|&length| length as u64 <= MAX_BYTES);
    let mut bytes = vec![0; length.ok_or("the picture is over the limit of 1 GiB")?];
    let frame = reader.next_frame(&mut bytes).map_err(failed)?;
    let (size, mut samples) = (frame.bit_depth as usize / 8, frame.color_type.samples());
    bytes.chunks_exact_mut(size).for_each(<[u8]>::reverse);
    if (samples, channels) == (2, 4) {
        let coloured = |pixel: &[u8]| [&pixel[..size], &pixel[..size], pixel].concat();
        (bytes, samples) = (bytes.chunks_exact(2 * size).flat_map(coloured).collect(), 4);
    }
    let shape = vec![frame.height.into(), frame.width.into(), samples as u64];
    Ok((Layout { shape, ..Layout::row(Element::named(&format!("u{}", 8 * size)), 0) }, bytes))
}

/// How a PNG file holds an image, if one can.
pub(super) fn png_format(image: &Image) -> Result<(ColorType, BitDepth), String> {
    let colour = match image.order().channels() {
        1 => ColorType::Grayscale,
        2 => ColorType::GrayscaleAlpha,
        _ => ColorType::Rgba,
    };
    match image.channel_type() {
        ChannelType::Unorm8 | ChannelType::Uint8 if image.size().len() == 2 => Ok((colour, BitDepth::Eight)),
        ChannelType::Unorm16 | ChannelType::Uint16 if image.size().len() == 2 => Ok((colour, BitDepth::Sixteen)),
        _ => Err(format!("a PNG file cannot hold a {image} image; a .npy file can")),
    }
}

/// The content of a file with this `extension`.
pub(super) fn file(image: &Image, texels: &[u8], extension: &str) -> Result<Vec<u8>, String> {
    match extension {
        "png" => to_png(image, texels.to_vec()),
        "npy" => Ok([&layout(image).npy_header()?, texels].concat()),
        _ => Ok(texels.to_vec()),
    }
}

fn to_png(image: &Image, mut texels: Vec<u8>) -> Result<Vec<u8>, String> {
    let ((colour, depth), mut file) = (png_format(image)?, Vec::new());
    swap_red_and_blue(image, &mut texels);
    texels.chunks_exact_mut(depth as usize / 8).for_each(<[u8]>::reverse);
    let mut encoder = png::Encoder::new(&mut file, image.size()[0], image.size()[1]);
    encoder.set_color(colour);
    encoder.set_depth(depth);
    let written =
        encoder.write_header().and_then(|mut writer| writer.write_image_data(&texels).and_then(|()| writer.finish()));
    written.map(|()| file).map_err(|error| error.to_string())
}
