//! The product families that each target serves, and finding a target by any of their names.
//!
//! Source of the PCI ids: Mesa's `crocus_pci_ids.h` and `iris_pci_ids.h`.

use alloc::string::String;
use core::str::FromStr;

use crate::Target;

/// A family of GPUs that run one target's code.
#[derive(Debug)]
pub struct Product {
    target: Target,
    name: &'static str,
    aliases: &'static [&'static str],
    pci_ids: &'static [u16],
}

impl Product {
    /// The code name, such as `Kaby Lake`.
    pub const fn name(&self) -> &'static str {
        self.name
    }

    /// Its abbreviations, and the names of its variants.
    pub const fn aliases(&self) -> &'static [&'static str] {
        self.aliases
    }

    /// Its PCI device ids. The vendor id is 0x8086.
    pub const fn pci_ids(&self) -> &'static [u16] {
        self.pci_ids
    }
}

impl Target {
    /// The product families that run this target's code.
    pub fn products(self) -> impl Iterator<Item = &'static Product> {
        PRODUCTS.iter().filter(move |product| product.target == self)
    }

    /// The target for a GPU's PCI device id.
    pub fn from_pci_id(id: u16) -> Option<Self> {
        PRODUCTS.iter().find(|product| product.pci_ids.contains(&id)).map(|product| product.target)
    }
}

/// A name that belongs to no [`Target`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("unknown target `{0}`; the targets are ivb, hsw, bdw, chv, skl, bxt, icl and tgl")]
pub struct UnknownTarget(String);

/// The letters and digits of a name, in lower case.
fn folded(name: &str) -> impl Iterator<Item = char> + '_ {
    name.chars().filter(|letter| !matches!(letter, ' ' | '-' | '_' | '.')).map(|letter| letter.to_ascii_lowercase())
}

/// Reads a short name (`skl`), a product's (`kbl`, `Kaby Lake`), a generation (`gen9`, `9`, `gen9lp`) or a PCI id
/// (`0x5916`, `8086:5916`), in any case.
impl FromStr for Target {
    type Err = UnknownTarget;

    fn from_str(name: &str) -> Result<Self, UnknownTarget> {
        let wanted: String = folded(name).collect();
        let is_named =
            |product: &&Product| product.aliases.iter().chain([&product.name]).any(|it| folded(it).eq(wanted.chars()));
        let by_generation = || {
            let number = wanted.strip_prefix("gen").or(wanted.strip_prefix("gfx")).unwrap_or(&wanted);
            let (number, low_power) = number.strip_suffix("lp").map_or((number, false), |number| (number, true));
            let mut targets = Self::ALL.iter().filter(|it| folded(it.generation().number()).eq(number.chars()));
            if low_power { targets.next_back() } else { targets.next() }.copied()
        };
        let by_id = || {
            let digits = wanted.strip_prefix("8086:").unwrap_or(&wanted);
            Self::from_pci_id(u16::from_str_radix(digits.strip_prefix("0x").unwrap_or(digits), 16).ok()?)
        };
        let by_name = PRODUCTS.iter().find(is_named).map(|product| product.target);
        by_name.or_else(by_generation).or_else(by_id).ok_or_else(|| UnknownTarget(name.into()))
    }
}

#[rustfmt::skip]
static PRODUCTS: &[Product] = &[
    Product { target: Target::IVB, name: "Ivy Bridge", aliases: &["ivb"], pci_ids: &[
        0x0152, 0x0156, 0x015a, 0x0162, 0x0166, 0x016a,
    ] },
    Product { target: Target::IVB, name: "Bay Trail", aliases: &["byt", "vlv", "Valleyview"], pci_ids: &[
        0x0155, 0x0157, 0x0f31, 0x0f32, 0x0f33,
    ] },
    Product { target: Target::HSW, name: "Haswell", aliases: &["hsw"], pci_ids: &[
        0x0402, 0x0406, 0x040a, 0x040b, 0x040e, 0x0412, 0x0416, 0x041a, 0x041b, 0x041e, 0x0422, 0x0426, 0x042a,
        0x042b, 0x042e, 0x0a02, 0x0a06, 0x0a0a, 0x0a0b, 0x0a0e, 0x0a12, 0x0a16, 0x0a1a, 0x0a1b, 0x0a1e, 0x0a22,
        0x0a26, 0x0a2a, 0x0a2b, 0x0a2e, 0x0c02, 0x0c06, 0x0c0a, 0x0c0b, 0x0c0e, 0x0c12, 0x0c16, 0x0c1a, 0x0c1b,
        0x0c1e, 0x0c22, 0x0c26, 0x0c2a, 0x0c2b, 0x0c2e, 0x0d02, 0x0d06, 0x0d0a, 0x0d0b, 0x0d0e, 0x0d12, 0x0d16,
        0x0d1a, 0x0d1b, 0x0d1e, 0x0d22, 0x0d26, 0x0d2a, 0x0d2b, 0x0d2e,
    ] },
    Product { target: Target::BDW, name: "Broadwell", aliases: &["bdw"], pci_ids: &[
        0x1602, 0x1606, 0x160a, 0x160b, 0x160d, 0x160e, 0x1612, 0x1616, 0x161a, 0x161b, 0x161d, 0x161e, 0x1622,
        0x1626, 0x162a, 0x162b, 0x162d, 0x162e,
    ] },
    Product { target: Target::CHV, name: "Cherry View", aliases: &["chv", "bsw", "Braswell"], pci_ids: &[
        0x22b0, 0x22b1, 0x22b2, 0x22b3,
    ] },
    Product { target: Target::SKL, name: "Skylake", aliases: &["skl"], pci_ids: &[
        0x1902, 0x1906, 0x190a, 0x190b, 0x190e, 0x1912, 0x1913, 0x1915, 0x1916, 0x1917, 0x191a, 0x191b, 0x191d,
        0x191e, 0x1921, 0x1923, 0x1926, 0x1927, 0x192a, 0x192b, 0x192d, 0x1932, 0x193a, 0x193b, 0x193d,
    ] },
    Product { target: Target::SKL, name: "Kaby Lake", aliases: &["kbl", "aml", "Amber Lake"], pci_ids: &[
        0x5902, 0x5906, 0x5908, 0x590a, 0x590b, 0x590e, 0x5912, 0x5913, 0x5915, 0x5916, 0x5917, 0x591a, 0x591b,
        0x591c, 0x591d, 0x591e, 0x5921, 0x5923, 0x5926, 0x5927, 0x593b, 0x87c0,
    ] },
    Product { target: Target::SKL, name: "Coffee Lake", aliases: &["cfl", "whl", "Whiskey Lake", "cml", "Comet Lake"], pci_ids: &[
        0x3e90, 0x3e91, 0x3e92, 0x3e93, 0x3e94, 0x3e96, 0x3e98, 0x3e99, 0x3e9a, 0x3e9b, 0x3e9c, 0x3ea0, 0x3ea1,
        0x3ea2, 0x3ea3, 0x3ea4, 0x3ea5, 0x3ea6, 0x3ea7, 0x3ea8, 0x3ea9, 0x87ca, 0x9b21, 0x9b41, 0x9ba0, 0x9ba2,
        0x9ba4, 0x9ba5, 0x9ba8, 0x9baa, 0x9bab, 0x9bac, 0x9bc0, 0x9bc2, 0x9bc4, 0x9bc5, 0x9bc6, 0x9bc8, 0x9bca,
        0x9bcb, 0x9bcc, 0x9be6, 0x9bf6,
    ] },
    Product { target: Target::BXT, name: "Broxton", aliases: &["bxt", "apl", "Apollo Lake"], pci_ids: &[
        0x0a84, 0x1a84, 0x1a85, 0x5a84, 0x5a85,
    ] },
    Product { target: Target::BXT, name: "Gemini Lake", aliases: &["glk"], pci_ids: &[
        0x3184, 0x3185,
    ] },
    Product { target: Target::ICL, name: "Ice Lake", aliases: &["icl", "icllp"], pci_ids: &[
        0x8a50, 0x8a51, 0x8a52, 0x8a53, 0x8a54, 0x8a56, 0x8a57, 0x8a58, 0x8a59, 0x8a5a, 0x8a5b, 0x8a5c, 0x8a5d,
        0x8a71,
    ] },
    Product { target: Target::ICL, name: "Elkhart Lake", aliases: &["ehl", "jsl", "Jasper Lake"], pci_ids: &[
        0x4541, 0x4551, 0x4555, 0x4557, 0x4570, 0x4571, 0x4e51, 0x4e55, 0x4e57, 0x4e61, 0x4e71,
    ] },
    Product { target: Target::TGL, name: "Tiger Lake", aliases: &["tgl", "tgllp", "Xe-LP"], pci_ids: &[
        0x9a40, 0x9a49, 0x9a59, 0x9a60, 0x9a68, 0x9a70, 0x9a78, 0x9ac0, 0x9ac9, 0x9ad9, 0x9af8,
    ] },
    Product { target: Target::TGL, name: "Rocket Lake", aliases: &["rkl"], pci_ids: &[
        0x4c8a, 0x4c8b, 0x4c8c, 0x4c90, 0x4c9a,
    ] },
    Product { target: Target::TGL, name: "Alder Lake", aliases: &["adl"], pci_ids: &[
        0x4626, 0x4628, 0x462a, 0x4680, 0x4682, 0x4688, 0x468a, 0x468b, 0x4690, 0x4692, 0x4693, 0x46a0, 0x46a1,
        0x46a2, 0x46a3, 0x46a6, 0x46a8, 0x46aa, 0x46b0, 0x46b1, 0x46b2, 0x46b3, 0x46c0, 0x46c1, 0x46c2, 0x46c3,
        0x46d0, 0x46d1, 0x46d2,
    ] },
    Product { target: Target::TGL, name: "Raptor Lake", aliases: &["rpl"], pci_ids: &[
        0xa720, 0xa721, 0xa780, 0xa781, 0xa782, 0xa783, 0xa788, 0xa789, 0xa78a, 0xa78b, 0xa7a0, 0xa7a1, 0xa7a8,
        0xa7a9, 0xa7aa, 0xa7ab, 0xa7ac, 0xa7ad,
    ] },
    Product { target: Target::TGL, name: "DG1", aliases: &["dg1", "sg1"], pci_ids: &[
        0x4905, 0x4906, 0x4907, 0x4908, 0x4909,
    ] },
];

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_target_goes_by_many_names() {
        let names = [
            (Target::IVB, &["ivb", "7", "Bay Trail", "0x0162"][..]),
            (Target::HSW, &["HSW", "gen7.5", "gfx75"]),
            (Target::SKL, &["skl", "Kaby Lake", "coffee-lake", "gen9", "8086:5916", "3E92"]),
            (Target::BXT, &["apl", "gen9lp"]),
            (Target::TGL, &["xe-lp", "gen12", "Gen12LP", "adl", "0x9A49"]),
        ];
        for (target, names) in names {
            names.iter().for_each(|name| assert_eq!(name.parse(), Ok(target), "{name}"));
        }
        Target::ALL.iter().for_each(|&target| assert_eq!(target.name().parse(), Ok(target)));
        ["", "gen10", "dg2", "0x56a0", "1002:5916"]
            .iter()
            .for_each(|name| assert!(name.parse::<Target>().is_err(), "{name}"));
    }
}
