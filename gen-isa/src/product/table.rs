//! Every part that we know.
//!
//! Sources: PCI ids and names from Mesa's `crocus_pci_ids.h` and `iris_pci_ids.h` and the runtime's `devices_base.inl`.
//! A group shares one subslice, so its threads are at most the subslice's EUs times their threads (Mesa's
//! `intel_device_info.c`, and the runtime's `hw_info_*.cpp` for the GT1 parts of Gen9), and up to Xe-LP never over 64.

use super::{Part, Product};
use crate::Target;

const fn part(threads: u32, sold_as: &'static [&'static str], pci_ids: &'static [u16]) -> Part {
    Part { threads, sold_as, pci_ids }
}

#[rustfmt::skip]
pub(super) static PRODUCTS: &[Product] = &[
    Product { target: Target::IVB, name: "Ivy Bridge", aliases: &[], parts: &[
        part(36, &[], &[0x015a]),
        part(36, &["HD Graphics 2500"], &[0x0152, 0x0156]),
        part(64, &["HD Graphics 4000"], &[0x0162, 0x0166]),
        part(64, &["HD Graphics P4000"], &[0x016a]),
    ] },
    Product { target: Target::IVB, name: "Bay Trail", aliases: &["byt", "vlv", "Valleyview"], parts: &[
        part(32, &[], &[0x0155, 0x0157, 0x0f31, 0x0f32, 0x0f33]),
    ] },
    Product { target: Target::HSW, name: "Haswell", aliases: &[], parts: &[
        part(64, &[], &[
            0x0402, 0x0406, 0x040a, 0x040b, 0x040e, 0x041b, 0x0422, 0x0426, 0x042a, 0x042b, 0x042e, 0x0a02, 0x0a06,
            0x0a0a, 0x0a0b, 0x0a0e, 0x0a12, 0x0a1a, 0x0a1b, 0x0a22, 0x0a2a, 0x0a2b, 0x0c02, 0x0c06, 0x0c0a, 0x0c0b,
            0x0c0e, 0x0c12, 0x0c16, 0x0c1a, 0x0c1b, 0x0c1e, 0x0c22, 0x0c26, 0x0c2a, 0x0c2b, 0x0c2e, 0x0d02, 0x0d06,
            0x0d0a, 0x0d0b, 0x0d0e, 0x0d16, 0x0d1a, 0x0d1b, 0x0d1e, 0x0d2a, 0x0d2b, 0x0d2e,
        ]),
        part(64, &["HD Graphics 4200"], &[0x0a1e]),
        part(64, &["HD Graphics 4400"], &[0x041e, 0x0a16]),
        part(64, &["HD Graphics 4600"], &[0x0412, 0x0416, 0x0d12]),
        part(64, &["HD Graphics 5000"], &[0x0a26]),
        part(64, &["HD Graphics P4600", "HD Graphics P4700"], &[0x041a]),
        part(64, &["Iris Graphics 5100"], &[0x0a2e]),
        part(64, &["Iris Pro Graphics 5200"], &[0x0d22]),
        part(64, &["Iris Pro Graphics P5200"], &[0x0d26]),
    ] },
    Product { target: Target::BDW, name: "Broadwell", aliases: &[], parts: &[
        part(42, &[], &[0x1602, 0x1606, 0x160a, 0x160b, 0x160d, 0x160e]),
        part(56, &[], &[0x161b, 0x161d, 0x162d, 0x162e]),
        part(56, &["HD Graphics 5300"], &[0x161e]),
        part(56, &["HD Graphics 5500"], &[0x1616]),
        part(56, &["HD Graphics 5600"], &[0x1612]),
        part(56, &["HD Graphics 6000"], &[0x1626]),
        part(56, &["HD Graphics P5700"], &[0x161a]),
        part(56, &["Iris Graphics 6100"], &[0x162b]),
        part(56, &["Iris Pro Graphics 6200"], &[0x1622]),
        part(56, &["Iris Pro Graphics P6300"], &[0x162a]),
    ] },
    Product { target: Target::CHV, name: "Cherry View", aliases: &["bsw", "Braswell"], parts: &[
        part(42, &[], &[0x22b0, 0x22b2, 0x22b3]),
        part(42, &["HD Graphics 400", "HD Graphics 405"], &[0x22b1]),
    ] },
    Product { target: Target::SKL, name: "Skylake", aliases: &[], parts: &[
        part(42, &[], &[0x190a, 0x190e]),
        part(42, &["HD Graphics 510"], &[0x1902, 0x1906, 0x190b]),
        part(56, &[], &[0x1913, 0x1915, 0x1917, 0x191a, 0x192a]),
        part(56, &["HD Graphics 515"], &[0x191e]),
        part(56, &["HD Graphics 520"], &[0x1916, 0x1921]),
        part(56, &["HD Graphics 530"], &[0x1912, 0x191b]),
        part(56, &["HD Graphics 535"], &[0x1923]),
        part(56, &["HD Graphics P530"], &[0x191d]),
        part(56, &["Iris Graphics 540"], &[0x1926]),
        part(56, &["Iris Graphics 550"], &[0x1927]),
        part(56, &["Iris Graphics 555"], &[0x192b]),
        part(56, &["Iris Graphics P555"], &[0x192d]),
        part(56, &["Iris Pro Graphics 580"], &[0x1932, 0x193b]),
        part(56, &["Iris Pro Graphics P580"], &[0x193a, 0x193d]),
    ] },
    Product { target: Target::SKL, name: "Kaby Lake", aliases: &["kbl", "aml", "Amber Lake"], parts: &[
        part(42, &[], &[0x5908, 0x590a, 0x590e, 0x5913, 0x5915]),
        part(42, &["HD Graphics 610"], &[0x5902, 0x5906, 0x590b]),
        part(56, &[], &[0x593b]),
        part(56, &["HD Graphics 615"], &[0x591e]),
        part(56, &["HD Graphics 620"], &[0x5916, 0x5921]),
        part(56, &["HD Graphics 630"], &[0x5912, 0x591b]),
        part(56, &["HD Graphics 635"], &[0x5923]),
        part(56, &["HD Graphics P630"], &[0x591a, 0x591d]),
        part(56, &["Iris Plus Graphics 640"], &[0x5926]),
        part(56, &["Iris Plus Graphics 650"], &[0x5927]),
        part(56, &["UHD Graphics 615"], &[0x591c]),
        part(56, &["UHD Graphics 617"], &[0x87c0]),
        part(56, &["UHD Graphics 620"], &[0x5917]),
    ] },
    Product { target: Target::SKL, name: "Coffee Lake", aliases: &["cfl", "whl", "Whiskey Lake", "cml", "Comet Lake"], parts: &[
        part(42, &[], &[0x3ea4, 0x9b21, 0x9ba0, 0x9ba2, 0x9ba4, 0x9baa, 0x9bab, 0x9bac]),
        part(42, &["UHD Graphics 610"], &[0x3e90, 0x3e93, 0x3e99, 0x3e9c, 0x3ea1, 0x9ba5, 0x9ba8]),
        part(56, &[], &[0x3ea2, 0x3ea3, 0x3ea7, 0x87ca, 0x9b41, 0x9bc0, 0x9bc2, 0x9bc4, 0x9bca, 0x9bcb, 0x9bcc]),
        part(56, &["Iris Plus Graphics 645"], &[0x3ea6]),
        part(56, &["Iris Plus Graphics 655"], &[0x3ea5, 0x3ea8]),
        part(56, &["UHD Graphics 620"], &[0x3ea0, 0x3ea9]),
        part(56, &["UHD Graphics 630"], &[0x3e91, 0x3e92, 0x3e98, 0x3e9b, 0x9bc5, 0x9bc8]),
        part(56, &["UHD Graphics P630"], &[0x3e94, 0x3e96, 0x3e9a, 0x9bc6, 0x9be6, 0x9bf6]),
    ] },
    Product { target: Target::BXT, name: "Broxton", aliases: &["apl", "Apollo Lake"], parts: &[
        part(36, &[], &[0x0a84, 0x1a84, 0x1a85]),
        part(36, &["HD Graphics 500"], &[0x5a85]),
        part(36, &["HD Graphics 505"], &[0x5a84]),
    ] },
    Product { target: Target::BXT, name: "Gemini Lake", aliases: &["glk"], parts: &[
        part(36, &["UHD Graphics 600"], &[0x3185]),
        part(36, &["UHD Graphics 605"], &[0x3184]),
    ] },
    Product { target: Target::ICL, name: "Ice Lake", aliases: &["icllp"], parts: &[
        part(56, &[], &[0x8a50, 0x8a56, 0x8a57, 0x8a58, 0x8a59, 0x8a5b, 0x8a5d, 0x8a71]),
        part(56, &["Iris Plus Graphics"], &[0x8a51, 0x8a52, 0x8a53, 0x8a54, 0x8a5a, 0x8a5c]),
    ] },
    Product { target: Target::ICL, name: "Elkhart Lake", aliases: &["ehl", "jsl", "Jasper Lake"], parts: &[
        part(28, &[], &[0x4541, 0x4551, 0x4e51]),
        part(35, &[], &[0x4557, 0x4e57]),
        part(42, &[], &[0x4e61]),
        part(56, &[], &[0x4555, 0x4570, 0x4571, 0x4e55, 0x4e71]),
    ] },
    Product { target: Target::TGL, name: "Tiger Lake", aliases: &["tgllp"], parts: &[
        part(64, &[], &[0x9a59, 0x9a60, 0x9a68, 0x9a70, 0x9a78, 0x9ac0, 0x9ac9, 0x9ad9, 0x9af8]),
        part(64, &["Iris Xe Graphics"], &[0x9a40, 0x9a49]),
    ] },
    Product { target: Target::TGL, name: "Rocket Lake", aliases: &["rkl"], parts: &[
        part(64, &[], &[0x4c8c, 0x4c9a]),
        part(64, &["UHD Graphics 730"], &[0x4c8b]),
        part(64, &["UHD Graphics 750"], &[0x4c8a]),
        part(64, &["UHD Graphics P750"], &[0x4c90]),
    ] },
    Product { target: Target::TGL, name: "Alder Lake", aliases: &["adl"], parts: &[
        part(64, &[], &[
            0x4626, 0x4628, 0x462a, 0x4688, 0x468a, 0x468b, 0x46a0, 0x46a1, 0x46a2, 0x46a3, 0x46b0, 0x46b1, 0x46b2,
            0x46b3, 0x46c0, 0x46c1, 0x46c2, 0x46c3, 0x46d0, 0x46d1, 0x46d2,
        ]),
        part(64, &["Iris Xe Graphics"], &[0x46a6, 0x46a8, 0x46aa]),
        part(64, &["UHD Graphics 710"], &[0x4693]),
        part(64, &["UHD Graphics 730"], &[0x4682, 0x4692]),
        part(64, &["UHD Graphics 770"], &[0x4680, 0x4690]),
    ] },
    Product { target: Target::RPL, name: "Raptor Lake", aliases: &["rpl"], parts: &[
        part(64, &[], &[
            0xa720, 0xa721, 0xa781, 0xa783, 0xa788, 0xa789, 0xa78a, 0xa78b, 0xa7a8, 0xa7a9, 0xa7aa, 0xa7ab, 0xa7ac,
            0xa7ad,
        ]),
        part(64, &["Iris Xe Graphics"], &[0xa7a0, 0xa7a1]),
        part(64, &["UHD Graphics 730"], &[0xa782]),
        part(64, &["UHD Graphics 770"], &[0xa780]),
    ] },
    Product { target: Target::TGL, name: "DG1", aliases: &["dg1", "sg1"], parts: &[
        part(64, &[], &[0x4906]),
        part(64, &["Iris Xe Graphics"], &[0x4908]),
        part(64, &["Iris Xe MAX 100 Graphics"], &[0x4909]),
        part(64, &["Iris Xe MAX Graphics"], &[0x4905]),
        part(64, &["Server GPU SG-18M"], &[0x4907]),
    ] },
    Product { target: Target::DG2, name: "Alchemist", aliases: &["acm", "ats-m"], parts: &[
        part(128, &[], &[
            0x4f80, 0x4f81, 0x4f82, 0x4f83, 0x4f84, 0x4f85, 0x4f86, 0x4f87, 0x4f88, 0x5695, 0x56a3, 0x56a4,
        ]),
        part(128, &["Arc A310 Graphics", "Arc A310 LP Graphics"], &[0x56a6]),
        part(128, &["Arc A310E Graphics"], &[0x56bb]),
        part(128, &["Arc A350E Graphics"], &[0x56bd]),
        part(128, &["Arc A350M Graphics"], &[0x5694]),
        part(128, &["Arc A370E Graphics"], &[0x56bc]),
        part(128, &["Arc A370M Graphics"], &[0x5693]),
        part(128, &["Arc A380 Graphics"], &[0x56a5]),
        part(128, &["Arc A380E Graphics"], &[0x56ba]),
        part(128, &["Arc A530M Graphics"], &[0x5697]),
        part(128, &["Arc A550M Graphics"], &[0x5692]),
        part(128, &["Arc A570M Graphics"], &[0x5696]),
        part(128, &["Arc A580 Graphics"], &[0x56a2]),
        part(128, &["Arc A580E Graphics"], &[0x56bf]),
        part(128, &["Arc A730M Graphics"], &[0x5691]),
        part(128, &["Arc A750 Graphics"], &[0x56a1]),
        part(128, &["Arc A750E Graphics"], &[0x56be]),
        part(128, &["Arc A760A Graphics"], &[0x56af]),
        part(128, &["Arc A770 Graphics"], &[0x56a0]),
        part(128, &["Arc A770M Graphics"], &[0x5690]),
        part(128, &["Arc Pro A30M Graphics"], &[0x56b0]),
        part(128, &["Arc Pro A40 Graphics", "Arc Pro A50 Graphics"], &[0x56b1]),
        part(128, &["Arc Pro A60 Graphics"], &[0x56b3]),
        part(128, &["Arc Pro A60M Graphics"], &[0x56b2]),
        part(128, &["Data Center GPU Flex 140"], &[0x56c1]),
        part(128, &["Data Center GPU Flex 170"], &[0x56c0]),
        part(128, &["Data Center GPU Flex 170V"], &[0x56c2]),
    ] },
    Product { target: Target::MTL, name: "Meteor Lake", aliases: &[], parts: &[
        part(128, &[], &[0x7d40, 0x7d45, 0x7d55, 0x7dd5]),
    ] },
    Product { target: Target::MTL, name: "Arrow Lake", aliases: &["arl"], parts: &[
        part(128, &[], &[0x7d41, 0x7d51, 0x7d67, 0x7dd1]),
    ] },
    Product { target: Target::LNL, name: "Lunar Lake", aliases: &["lnl-m"], parts: &[
        part(64, &[], &[0x6420, 0x64a0, 0x64b0]),
    ] },
    Product { target: Target::BMG, name: "Battlemage", aliases: &[], parts: &[
        part(64, &[], &[0xe202, 0xe20d, 0xe210, 0xe215, 0xe216, 0xe220, 0xe221]),
        part(64, &["Arc B570 Graphics"], &[0xe20c]),
        part(64, &["Arc B580 Graphics"], &[0xe209, 0xe20b]),
        part(64, &["Arc Pro B50 Graphics"], &[0xe212]),
        part(64, &["Arc Pro B60 Graphics"], &[0xe211]),
        part(64, &["Arc Pro B65 Graphics"], &[0xe222]),
        part(64, &["Arc Pro B70 Graphics"], &[0xe223]),
    ] },
    Product { target: Target::PTL, name: "Panther Lake", aliases: &[], parts: &[
        part(64, &[], &[0xb084, 0xb085, 0xb086, 0xb087, 0xb08f, 0xb090, 0xb0a0, 0xb0b0]),
        part(64, &["Arc B370 GPU"], &[0xb081, 0xb083]),
        part(64, &["Arc B390 GPU"], &[0xb080, 0xb082]),
    ] },
    Product { target: Target::PTL, name: "Wildcat Lake", aliases: &["wcl"], parts: &[
        part(64, &[], &[0xfd80, 0xfd81]),
    ] },
];
