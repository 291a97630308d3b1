//! What the environment's variables say. They are read once.

use std::env;
use std::path::{self, PathBuf};
use std::sync::LazyLock;

use gen_isa::Target;
use gen_sim::{Check, Simulator};

use crate::error::say;

/// The instructions after which a work-group counts as hung. A real program's may run for longer than a test's.
const STEP_LIMIT: u64 = 10 * Simulator::DEFAULT_STEP_LIMIT;

pub static SETTINGS: LazyLock<Settings> = LazyLock::new(|| {
    Settings::read().unwrap_or_else(|problem| {
        say(problem);
        Settings { is_malformed: true, ..Settings::default() }
    })
});

#[derive(Default)]
pub struct Settings {
    /// With a variable that makes no sense there is no device, rather than one that was not asked for.
    pub is_malformed: bool,
    /// `GEN_TARGET`.
    pub target: Option<Target>,
    /// `GEN_STATS`.
    pub stats: Option<PathBuf>,
    /// `GEN_LAYER_STATS`.
    pub layer_stats: Option<PathBuf>,
    /// `GEN_CACHE`.
    pub cache: Option<PathBuf>,
    /// The checks of the simulator that `GEN_CHECK` and `GEN_ALLOW` leave on.
    checks: Vec<Check>,
    /// Whether `GEN_CHECK` has `bounds`.
    pub checks_bounds: bool,
    /// `GEN_STEP_LIMIT`.
    step_limit: u64,
    /// Whether `GEN_LAYER` is `check`.
    pub compares: bool,
    /// `GEN_TOLERANCE`.
    pub tolerance: u64,
}

impl Settings {
    fn read() -> Result<Self, String> {
        let checks = words("GEN_CHECK", &["races", "undefined-values", "divergent-barriers", "bounds"])?;
        let allowed = words("GEN_ALLOW", &["stray-writes"])?;
        let switches = [
            (Check::Races, checks.contains(&"races")),
            (Check::UndefinedValues, checks.contains(&"undefined-values")),
            (Check::DivergentBarriers, checks.contains(&"divergent-barriers")),
            (Check::StrayWrites, !allowed.contains(&"stray-writes")),
        ];
        Ok(Self {
            is_malformed: false,
            target: parsed("GEN_TARGET")?,
            stats: file("GEN_STATS"),
            layer_stats: file("GEN_LAYER_STATS"),
            cache: match env::var_os("GEN_CACHE") {
                Some(word) if word == "off" => None,
                _ => file("GEN_CACHE").or_else(default_cache),
            },
            checks: switches.into_iter().filter_map(|(check, is_on)| is_on.then_some(check)).collect(),
            checks_bounds: checks.contains(&"bounds"),
            step_limit: parsed("GEN_STEP_LIMIT")?.unwrap_or(STEP_LIMIT),
            compares: !words("GEN_LAYER", &["check"])?.is_empty(),
            tolerance: parsed("GEN_TOLERANCE")?.unwrap_or(0),
        })
    }

    /// The target of the platform's device.
    pub fn simulated_target(&self) -> Target {
        self.target.unwrap_or(Target::SKL)
    }

    pub fn simulator(&self) -> Simulator<'static> {
        // Programs that work on chips commonly trip the checks that the simulator has on by default.
        let lenient = Simulator::new(self.simulated_target())
            .step_limit(self.step_limit)
            .check(Check::UndefinedValues, false)
            .check(Check::DivergentBarriers, false);
        self.checks.iter().fold(lenient, |simulator, &check| simulator.check(check, true))
    }
}

/// A variable's text. An empty one counts as unset.
fn text(name: &str) -> Option<String> {
    env::var_os(name).map(|value| value.to_string_lossy().trim().to_owned()).filter(|value| !value.is_empty())
}

fn parsed<T: std::str::FromStr<Err: std::fmt::Display>>(name: &str) -> Result<Option<T>, String> {
    text(name).map(|value| value.parse().map_err(|error| format!("{name}={value}: {error}"))).transpose()
}

/// Those of the `known` words that a variable lists.
fn words(name: &str, known: &[&'static str]) -> Result<Vec<&'static str>, String> {
    let find = |word: &str| {
        let found = known.iter().copied().find(|&known| known == word.trim());
        found.ok_or_else(|| format!("{name}: `{word}` is none of {}", known.join(", ")))
    };
    text(name).map_or(Ok(Vec::new()), |list| list.split(',').map(find).collect())
}

/// A path that still holds after the program has changed its folder.
fn file(name: &str) -> Option<PathBuf> {
    path::absolute(env::var_os(name)?).ok()
}

fn default_cache() -> Option<PathBuf> {
    Some(file("XDG_CACHE_HOME").or_else(|| Some(env::home_dir()?.join(".cache")))?.join("gen-opencl"))
}
