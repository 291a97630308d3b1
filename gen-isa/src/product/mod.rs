//! The product families that each target serves, and finding a target by any of their names.

mod name;
mod table;

use core::str::FromStr;

use crate::Target;
use name::Name;
use table::PRODUCTS;

/// A family of GPUs that run one target's code.
#[derive(Debug)]
pub struct Product {
    target: Target,
    name: &'static str,
    aliases: &'static [&'static str],
    parts: &'static [Part],
}

impl Product {
    /// The code name, such as `Kaby Lake`.
    pub const fn name(&self) -> &'static str {
        self.name
    }

    /// Its abbreviations other than the target's short name, and the names of its variants.
    pub const fn aliases(&self) -> &'static [&'static str] {
        self.aliases
    }

    /// Its parts, the smallest first.
    pub const fn parts(&self) -> &'static [Part] {
        self.parts
    }
}

/// The GPUs of a [`Product`] that are sold under one name and have one size.
#[derive(Debug)]
pub struct Part {
    threads: u32,
    sold_as: &'static [&'static str],
    pci_ids: &'static [u16],
}

impl Part {
    /// Its names, such as `UHD Graphics 620`. There is none for a part that is sold as plain HD or UHD Graphics.
    pub const fn sold_as(&self) -> &'static [&'static str] {
        self.sold_as
    }

    /// Its PCI device ids. The vendor id is 0x8086.
    pub const fn pci_ids(&self) -> &'static [u16] {
        self.pci_ids
    }

    /// The most hardware threads in a work group.
    pub const fn max_threads_per_group(&self) -> u32 {
        self.threads
    }
}

impl Target {
    /// The product families that go by this target's short name.
    pub fn products(self) -> impl Iterator<Item = &'static Product> {
        PRODUCTS.iter().filter(move |product| product.target.name() == self.name())
    }

    /// The one product that this target stands for, if it came from a name or a PCI id that tells.
    pub fn product(self) -> Option<&'static Product> {
        PRODUCTS.get(usize::from(self.product?))
    }

    /// The parts that launch code which was compiled for `code`, or `None` if it does not run on this target.
    ///
    /// That is this target, unless it is a bare short name and `code` names some of its parts.
    pub fn launching(self, code: Self) -> Option<Self> {
        let is_bare = self.full_name() == self.name() && self.has_default_threads();
        if is_bare && self.name() == code.name() { Some(code) } else { code.runs_on(self).then_some(self) }
    }

    /// The name of its one product, or else the name that selects its row. With the
    /// [thread count](Target::with_max_threads_per_group) it parses back to this very target.
    pub fn full_name(self) -> &'static str {
        self.product().map_or(self.row_name(), Product::name)
    }

    /// The target for a GPU's PCI device id, with that part's own limits.
    pub fn from_pci_id(id: u16) -> Option<Self> {
        Self::covering(|_, part| part.pci_ids.contains(&id))
    }

    /// The same for an OpenCL device's name that ends with the id, as `Intel(R) Graphics [0x9a49]` does. Intel's runtimes
    /// without `cl_intel_device_attribute_query` tell it only there.
    pub fn from_device_name(name: &str) -> Option<Self> {
        Self::from_pci_id(u16::from_str_radix(name.rsplit_once("[0x")?.1.strip_suffix(']')?, 16).ok()?)
    }

    /// The target that is safe on every part that `is_meant` picks. They all go by one short name.
    fn covering(is_meant: impl Fn(&Product, &Part) -> bool) -> Option<Self> {
        let parts = (0..).zip(PRODUCTS).flat_map(|(index, product)| {
            let mut target = product.target;
            target.product = Some(index);
            let is_meant = &is_meant;
            let meant = product.parts.iter().filter(move |part| is_meant(product, part));
            meant.map(move |part| target.with_max_threads_per_group(part.threads))
        });
        parts.reduce(|so_far, part| {
            let mut both = if so_far.runs_on(part) { so_far } else { part };
            both.product = so_far.product.filter(|_| so_far.product == part.product);
            both.with_max_threads_per_group(so_far.max_threads_per_group().min(part.max_threads_per_group()))
        })
    }

    /// `gen9` covers Skylake and Broxton, whose code both run, and `gen9lp` the latter alone.
    fn of_generation(name: &str) -> Option<Self> {
        match name.strip_prefix("gen").or(name.strip_prefix("gfx")).unwrap_or(name) {
            "7" | "7lp" => Some(Self::IVB),
            "75" | "75lp" => Some(Self::HSW),
            "8" => Some(Self::GEN8),
            "8lp" => Some(Self::CHV),
            "9" | "9lp" => Some(Self::BXT),
            "11" | "11lp" => Some(Self::ICL),
            "12" | "12lp" | "xelp" => Some(Self::TGL),
            "125" | "127" => Some(Self::XE_HPG_AND_LPG),
            "xehpg" => Some(Self::DG2),
            "xelpg" => Some(Self::MTL),
            "20" | "xe2" | "xe2hpg" => Some(Self::BMG),
            "xe2lpg" => Some(Self::LNL),
            "30" | "xe3" | "xe3lpg" => Some(Self::PTL),
            _ => None,
        }
    }
}

/// A name that belongs to no [`Target`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("unknown target `{0}`; the targets are ivb, hsw, bdw, chv, skl, bxt, icl, tgl, dg2, mtl, lnl, bmg and ptl")]
pub struct UnknownTarget(Name);

/// Reads a short name (`skl`), a generation (`gen9`, `9`, `gen9lp`), a product (`kbl`, `Kaby Lake`), a name as sold
/// (`UHD Graphics 620`, `Iris Xe`) or a PCI id (`0x5916`, `8086:5916`), in any case. Code for the result is safe on
/// all that the name covers.
impl FromStr for Target {
    type Err = UnknownTarget;

    fn from_str(name: &str) -> Result<Self, UnknownTarget> {
        let folded = Name::folded(name);
        let wanted = folded.as_str();
        let by_name = || {
            Self::covering(|product, part| {
                let mut names = [product.name].into_iter().chain(product.aliases.iter().chain(part.sold_as).copied());
                names.any(|name| Name::folded(name) == folded)
            })
        };
        let by_id = || {
            let digits = wanted.strip_prefix("8086:").unwrap_or(wanted);
            Self::from_pci_id(u16::from_str_radix(digits.strip_prefix("0x").unwrap_or(digits), 16).ok()?)
        };
        let by_short_name = Self::ALL.iter().copied().find(|target| target.name() == wanted);
        (by_short_name.or_else(|| Self::of_generation(wanted)).or_else(by_id).or_else(by_name))
            .ok_or_else(|| UnknownTarget(name.chars().collect()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Workaround;

    fn target(name: &str) -> Target {
        name.parse().unwrap()
    }

    #[test]
    fn a_devices_name_may_end_with_its_pci_id() {
        assert_eq!(Target::from_device_name("Intel(R) Graphics [0x9a49]"), Some(Target::TGL));
        for name in ["Intel(R) Graphics", "Graphics [0x9a49] 2", "Graphics [0x19a49]", "Graphics [0x0001]"] {
            assert_eq!(Target::from_device_name(name), None, "{name}");
        }
    }

    fn every_part() -> impl Iterator<Item = (&'static Product, &'static Part, Target)> {
        let parts = PRODUCTS.iter().flat_map(|product| product.parts.iter().map(move |part| (product, part)));
        parts.flat_map(|(product, part)| {
            part.pci_ids.iter().map(move |&id| (product, part, Target::from_pci_id(id).unwrap()))
        })
    }

    #[test]
    fn a_target_goes_by_many_names() {
        let names = [
            (Target::IVB, &["ivb", "7", "Bay Trail", "0x0162", "HD 2500"][..]),
            (Target::HSW, &["HSW", "gen7.5", "gfx75"]),
            (Target::SKL, &["skl", "Kaby Lake", "coffee-lake", "8086:5916", "3E92", "Intel(R) UHD Graphics 620"]),
            (Target::BXT, &["apl", "gen9", "gen9lp"]),
            (Target::TGL, &["xe-lp", "gen12", "Gen12LP", "adl", "0x9A49", "Iris Xe", "UHD Graphics 770"]),
            (Target::DG2, &["Xe-HPG", "acm", "0x56a0", "Intel(R) Arc(TM) A770 Graphics"]),
            (Target::MTL, &["Xe-LPG", "Arrow Lake", "8086:7d55"]),
            (Target::LNL, &["Lunar Lake", "0x64a0"]),
            (Target::BMG, &["xe2", "Arc B580", "Arc Pro B60"]),
            (Target::PTL, &["xe3", "wcl", "Intel(R) Arc(TM) B390 GPU"]),
        ];
        for (target, names) in names {
            names.iter().for_each(|name| assert_eq!(name.parse(), Ok(target), "{name}"));
        }
        Target::ALL.iter().for_each(|&target| assert_eq!(target.name().parse(), Ok(target)));
        ["", "gen10", "pvc", "0x0bd5", "1002:5916", "graphics", "UHD Graphics", "Arc Graphics"]
            .iter()
            .for_each(|name| assert!(name.parse::<Target>().is_err(), "{name}"));
    }

    #[test]
    fn a_name_is_safe_on_all_that_it_covers() {
        for (product, part, device) in every_part() {
            let (threads, generation) = (device.max_threads_per_group(), device.generation().number());
            assert_eq!((threads, device.full_name()), (part.threads, product.name));
            for &name in [product.name].iter().chain(product.aliases).chain(part.sold_as) {
                assert!(target(name).runs_on(device) && target(name).max_threads_per_group() <= threads, "{name}");
            }
            for name in [device.name(), generation] {
                assert!(target(name).runs_on(device), "{name} on {}", product.name);
                // The parts with under 32 threads cannot hold 256 work-items at SIMD8, and must be named.
                assert!(target(name).max_threads_per_group() <= threads.max(35), "{name} on {}", product.name);
                assert!(target(name).max_threads_per_group() <= threads || product.name == "Elkhart Lake");
            }
        }
    }

    #[test]
    fn a_part_selects_its_differences() {
        let threads = ["ivb", "Ivy Bridge", "0x0152", "HD Graphics 4000", "skl", "UHD Graphics 620", "0x4551"];
        assert_eq!(threads.map(|name| target(name).max_threads_per_group()), [32, 36, 36, 64, 42, 56, 28]);
        let loops = ["tgl", "dg1", "rkl", "adl", "Iris Xe", "rpl", "0xa7a0"];
        let loops = loops.map(|name| target(name).needs(Workaround::SameHighAddress));
        assert_eq!(loops, [true, true, true, true, true, false, false]);
        assert_eq!(["UHD 617", "UHD 620"].map(|name| target(name).full_name()), ["Kaby Lake", "skl"]);
    }

    #[test]
    fn code_launches_where_it_breaks_no_rule() {
        let threads = |device, code| target(device).launching(target(code)).map(Target::max_threads_per_group);
        assert_eq!([threads("glk", "skl"), threads("dg1", "rpl"), threads("bdw", "chv")], [None; 3]);
        assert_eq!([threads("kbl", "gen9"), threads("bdw", "gen8")], [Some(42); 2]);
        assert_eq!([threads("ivb", "0x0162"), threads("0x0152", "0x0162")], [Some(64), Some(36)]);
    }
}
