//! The options of `clBuildProgram`.
//!
//! Sources: the OpenCL API specification, "Compiler Options", and for `-cl-intel-*` IGC's `IGCApiOptions.td`.

use std::path::PathBuf;
use std::str::FromStr;

use crate::Error;

/// A version of OpenCL C.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Version {
    /// `-cl-std=CL1.0`.
    V1_0,
    /// `-cl-std=CL1.1`.
    V1_1,
    /// `-cl-std=CL1.2`, which a program gets unless it asks for another.
    #[default]
    V1_2,
    /// `-cl-std=CL2.0`.
    V2_0,
    /// `-cl-std=CL3.0`.
    V3_0,
}

impl Version {
    const ALL: [Self; 5] = [Self::V1_0, Self::V1_1, Self::V1_2, Self::V2_0, Self::V3_0];

    /// Its name after `-cl-std=`.
    pub const fn name(self) -> &'static str {
        ["CL1.0", "CL1.1", "CL1.2", "CL2.0", "CL3.0"][self as usize]
    }
}

/// An option without a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Flag {
    /// `-w`.
    NoWarnings,
    /// `-Werror`.
    WarningsAreErrors,
    /// `-cl-single-precision-constant`.
    SinglePrecisionConstants,
    /// `-cl-denorms-are-zero`.
    DenormalsAreZero,
    /// `-cl-fp32-correctly-rounded-divide-sqrt`.
    CorrectlyRoundedDivideSqrt,
    /// `-cl-mad-enable`.
    MadEnable,
    /// `-cl-no-signed-zeros`.
    NoSignedZeros,
    /// `-cl-unsafe-math-optimizations`.
    UnsafeMath,
    /// `-cl-finite-math-only`.
    FiniteMath,
    /// `-cl-fast-relaxed-math`.
    FastRelaxedMath,
    /// `-cl-opt-disable`.
    NoOptimization,
    /// `-cl-intel-greater-than-4GB-buffer-required`.
    LargeBuffers,
    /// `-cl-fp64-gen-emu`: the device has doubles, even if they must be emulated.
    EmulatedDoubles,
}

const FLAGS: [(&str, Flag); 13] = [
    ("-w", Flag::NoWarnings),
    ("-Werror", Flag::WarningsAreErrors),
    ("-cl-single-precision-constant", Flag::SinglePrecisionConstants),
    ("-cl-denorms-are-zero", Flag::DenormalsAreZero),
    ("-cl-fp32-correctly-rounded-divide-sqrt", Flag::CorrectlyRoundedDivideSqrt),
    ("-cl-mad-enable", Flag::MadEnable),
    ("-cl-no-signed-zeros", Flag::NoSignedZeros),
    ("-cl-unsafe-math-optimizations", Flag::UnsafeMath),
    ("-cl-finite-math-only", Flag::FiniteMath),
    ("-cl-fast-relaxed-math", Flag::FastRelaxedMath),
    ("-cl-opt-disable", Flag::NoOptimization),
    ("-cl-intel-greater-than-4GB-buffer-required", Flag::LargeBuffers),
    ("-cl-fp64-gen-emu", Flag::EmulatedDoubles),
];

impl Flag {
    /// As `clBuildProgram` spells it.
    pub fn name(self) -> &'static str {
        FLAGS.iter().find(|row| row.1 == self).map_or("", |row| row.0)
    }
}

/// Options that change nothing: they ask for what is always done, make a promise that we do not need, or tune IGC.
const HINTS: [&str; 19] = [
    "-g",
    "-gline-tables-only",
    "-cl-kernel-arg-info",
    "-cl-no-subgroup-ifp",
    "-cl-strict-aliasing",
    "-cl-uniform-work-group-size",
    "-cl-match-sincospi",
    "-cl-no-local-to-generic",
    "-cl-intel-128-GRF-per-thread",
    "-cl-intel-256-GRF-per-thread",
    "-cl-intel-enable-auto-large-GRF-mode",
    "-cl-intel-debug-info",
    "-cl-intel-disable-a64WA",
    "-cl-intel-gtpin-rera",
    "-cl-intel-has-buffer-offset-arg",
    "-cl-intel-no-local-to-generic",
    "-cl-intel-no-prera-scheduling",
    "-cl-intel-no-spill",
    "-cl-intel-use-32bit-ptr-arith",
];

/// Such options that take a value.
const HINTS_WITH_VALUES: [&str; 2] = ["-cl-intel-num-thread-per-eu", "-cl-intel-reqd-eu-thread-count"];

/// A `-D` or a `-U`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Macro {
    Define { name: String, value: String },
    Undefine(String),
}

/// The options of `clBuildProgram`, parsed from its string or from the words of a command line.
///
/// ```
/// use gen_opencl_c::{BuildOptions, Flag, Version};
///
/// let options: BuildOptions = r#"-D N=4 -I "my headers" -cl-std=CL3.0 -cl-fast-relaxed-math"#.parse()?;
/// assert!(options.version() == Version::V3_0 && options.has(Flag::FiniteMath));
/// # Ok::<(), gen_opencl_c::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct BuildOptions {
    version: Version,
    flags: Vec<Flag>,
    pub(crate) macros: Vec<Macro>,
    pub(crate) folders: Vec<PathBuf>,
    pub(crate) includes: Vec<String>,
}

impl BuildOptions {
    /// No options.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds the options of a string such as `clBuildProgram` takes. White space separates words, except inside double
    /// quotes, which are removed; `\"` is a quote that stays.
    ///
    /// # Errors
    /// A quote is not closed, or an option is unknown or lacks its value.
    pub fn add_string(&mut self, text: &str) -> Result<(), Error> {
        self.add_words(&split(text)?)
    }

    /// Adds options that are already split into words, which are taken as they are.
    ///
    /// # Errors
    /// An option is unknown or lacks its value.
    pub fn add_words(&mut self, words: &[impl AsRef<str>]) -> Result<(), Error> {
        let mut words = words.iter().map(AsRef::as_ref);
        while let Some(word) = words.next() {
            let mut value = |joined| match joined {
                "" => words.next().filter(|it| !it.is_empty()).ok_or_else(|| Error::option(word, "it needs a value")),
                _ => Ok(joined),
            };
            let (name, joined) = word.split_once('=').unwrap_or((word, ""));
            if let Some(&(_, flag)) = FLAGS.iter().find(|(name, _)| *name == word) {
                self.flags.push(flag);
            } else if name == "-cl-std" {
                let version = Version::ALL.into_iter().find(|version| version.name().eq_ignore_ascii_case(joined));
                let refusal = || Error::option(word, "the versions are CL1.0, CL1.1, CL1.2, CL2.0 and CL3.0");
                self.version = version.ok_or_else(refusal)?;
            } else if HINTS_WITH_VALUES.contains(&name) {
                value(joined)?;
            } else if word == "-include" {
                self.includes.push(value("")?.into());
            } else if let Some(joined) = word.strip_prefix("-I") {
                self.add_folder(value(joined)?);
            } else if let Some(joined) = word.strip_prefix("-D") {
                self.macros.push(definition(value(joined)?)?);
            } else if let Some(joined) = word.strip_prefix("-U") {
                self.macros.push(Macro::Undefine(one_line("-U", value(joined)?)?.into()));
            } else if !HINTS.contains(&word) {
                return Err(Error::option(word, "there is no such option"));
            }
        }
        Ok(())
    }

    /// As `-I`, for a path that need not be Unicode.
    pub fn add_folder(&mut self, folder: impl Into<PathBuf>) {
        self.folders.push(folder.into());
    }

    /// The version of the language.
    pub fn version(&self) -> Version {
        self.version
    }

    /// Whether any `-D`, `-U`, `-I` or `-include` is given, which only source can follow.
    pub fn needs_preprocessor(&self) -> bool {
        !(self.macros.is_empty() && self.folders.is_empty() && self.includes.is_empty())
    }

    /// Whether a flag is given, or is implied by one that is.
    pub fn has(&self, flag: Flag) -> bool {
        self.flags.contains(&flag)
            || match flag {
                Flag::MadEnable | Flag::NoSignedZeros | Flag::DenormalsAreZero => self.has(Flag::UnsafeMath),
                Flag::UnsafeMath | Flag::FiniteMath => self.has(Flag::FastRelaxedMath),
                _ => false,
            }
    }

    /// Each flag that it [has](BuildOptions::has).
    pub fn flags(&self) -> impl Iterator<Item = Flag> {
        FLAGS.iter().map(|&(_, flag)| flag).filter(|&flag| self.has(flag))
    }

    /// The options that a front end acts on, other than those for the preprocessor.
    pub(crate) fn for_front_end(&self) -> impl Iterator<Item = String> {
        let is_for_later = |flag| {
            matches!(flag, Flag::DenormalsAreZero | Flag::NoOptimization | Flag::LargeBuffers | Flag::EmulatedDoubles)
        };
        let flags = FLAGS.iter().filter(move |&&(_, flag)| !is_for_later(flag));
        let given = flags.filter(|(_, flag)| self.flags.contains(flag)).map(|&(name, _)| name.into());
        given.chain([format!("-cl-std={}", self.version.name())])
    }
}

impl FromStr for BuildOptions {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let mut options = Self::new();
        options.add_string(text).map(|()| options)
    }
}

fn definition(text: &str) -> Result<Macro, Error> {
    let (name, value) = one_line("-D", text)?.split_once('=').unwrap_or((text, "1"));
    Ok(Macro::Define { name: name.into(), value: value.into() })
}

/// The text of a directive, which a line break would end.
fn one_line<'a>(option: &str, text: &'a str) -> Result<&'a str, Error> {
    match text.contains(['\n', '\r']) {
        true => Err(Error::option(format!("{option}{}", text.escape_debug()), "a macro cannot hold a line break")),
        false => Ok(text),
    }
}

/// Splits as Intel's runtime does. A shell's rules would lose the quotes of `-DC='a'` and the backslashes of a path.
fn split(text: &str) -> Result<Vec<String>, Error> {
    let (mut words, mut word, mut is_quoted) = (Vec::new(), None::<String>, false);
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            _ if character.is_ascii_whitespace() && !is_quoted => words.extend(word.take()),
            '"' => {
                is_quoted = !is_quoted;
                word.get_or_insert_default();
            }
            '\\' if characters.next_if_eq(&'"').is_some() => word.get_or_insert_default().push('"'),
            _ => word.get_or_insert_default().push(character),
        }
    }
    if is_quoted {
        return Err(Error::option(word.unwrap_or_default(), "a quote is not closed"));
    }
    words.extend(word);
    Ok(words)
}
