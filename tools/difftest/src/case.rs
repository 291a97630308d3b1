//! One trial: a kernel, how to compile it and how to launch it. As text, it is IR under a line of settings.

use std::fmt;
use std::str::FromStr;

use fastrand::Rng;
use gen_ir::Module;
use gen_isa::Target;

use crate::signature::{MAX_GROUP, MAX_GROUPS};

const HEADER: &str = "// difftest:";

/// All that decides a trial but its kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Settings {
    pub target: Target,
    /// 0 leaves the choice to the compiler.
    pub simd: u32,
    pub optimises: bool,
    /// How many registers the allocator may use; 0 for all.
    pub registers: u32,
    /// Whether pairs of threads follow one path.
    pub is_fused: bool,
    pub has_large_buffers: bool,
    pub groups: u32,
    pub local: [u32; 3],
    pub offset: u32,
    /// The seed of the arguments.
    pub data: u64,
}

impl Settings {
    /// The settings of `seed`, for one of `targets`. Most groups end in a partial thread.
    pub fn of_seed(seed: u64, targets: &[Target]) -> Self {
        const SIZES: &[[u32; 3]] = &[
            [1, 1, 1],
            [5, 1, 1],
            [8, 1, 1],
            [13, 1, 1],
            [16, 1, 1],
            [32, 1, 1],
            [37, 1, 1],
            [7, 3, 1],
            [4, 3, 3],
            [16, 3, 1],
            [32, 1, 2],
        ];
        let mut random = Rng::with_seed(!seed);
        let target = targets[random.usize(..targets.len())];
        let simd = [0, 8, 16, 32][random.usize(..3 + usize::from(target.has_simd32()))];
        let is_cramped = simd != 0 && random.u32(..4) == 0;
        Self {
            target,
            simd,
            optimises: random.u32(..4) != 0,
            registers: if is_cramped { 24 + simd * 3 / 2 + random.u32(..16) } else { 0 },
            is_fused: target.has_fused_eus() && random.u32(..4) != 0,
            groups: random.u32(1..=MAX_GROUPS),
            local: SIZES[random.usize(..SIZES.len())],
            offset: [0, 0, 7][random.usize(..3)],
            has_large_buffers: random.u32(..8) == 0,
            data: seed,
        }
    }

    /// Whether the target has no such width, so that the kernel must require it of its sub-groups.
    pub fn has_half_threads(&self) -> bool {
        (1..self.target.native_width().into()).contains(&self.simd)
    }

    pub fn items(&self) -> u32 {
        self.groups * self.local.iter().product::<u32>()
    }

    pub fn global(&self) -> [u32; 3] {
        [self.groups * self.local[0], self.local[1], self.local[2]]
    }

    fn set(&mut self, key: &str, value: &str) -> Option<()> {
        match key {
            "target" => self.target = value.parse().ok()?,
            "simd" => self.simd = value.parse().ok()?,
            "optimise" => self.optimises = value.parse().ok()?,
            "registers" => self.registers = value.parse().ok()?,
            "fused" => self.is_fused = value.parse().ok()?,
            "large" => self.has_large_buffers = value.parse().ok()?,
            "groups" => self.groups = value.parse().ok().filter(|groups| (1..=MAX_GROUPS).contains(groups))?,
            "local" => {
                let sizes =
                    value.split(',').map(|size| size.parse().ok().filter(|size| (1..=MAX_GROUP).contains(size)));
                self.local = sizes.collect::<Option<Vec<_>>>()?.try_into().ok()?;
            }
            "offset" => self.offset = value.parse().ok()?,
            "data" => self.data = value.parse().ok()?,
            _ => return None,
        }
        Some(())
    }
}

impl fmt::Display for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            target,
            simd,
            optimises,
            registers,
            is_fused,
            has_large_buffers,
            groups,
            local: [x, y, z],
            offset,
            data,
        } = self;
        write!(f, "target={target} simd={simd} optimise={optimises} registers={registers} fused={is_fused} ")?;
        write!(f, "large={has_large_buffers} groups={groups} local={x},{y},{z} offset={offset} data={data}")
    }
}

#[derive(Clone, Debug)]
pub struct Case {
    pub settings: Settings,
    pub module: Module,
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{HEADER} {}\n{}", self.settings, self.module)
    }
}

impl FromStr for Case {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let header =
            text.lines().find_map(|line| line.strip_prefix(HEADER)).ok_or(format!("no line starts with `{HEADER}`"))?;
        let mut settings = Settings { has_large_buffers: false, ..Settings::of_seed(0, &[Target::SKL]) };
        for word in header.split_whitespace() {
            word.split_once('=')
                .and_then(|(key, value)| settings.set(key, value))
                .ok_or(format!("bad setting `{word}`"))?;
        }
        Ok(Self { settings, module: text.parse().map_err(|error| format!("{error}"))? })
    }
}
