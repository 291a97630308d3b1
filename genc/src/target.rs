//! The `--target` option.

use std::ffi::OsStr;

use clap::builder::{PossibleValue, StringValueParser, TypedValueParser};
use gen_isa::Target;

/// Flatten this into a subcommand's arguments.
#[derive(clap::Args)]
pub struct TargetArg {
    /// The GPU, which may also be given by code name, name as sold, generation or PCI id: see `genc targets`
    #[arg(short, long, value_parser = TargetParser)]
    pub target: Target,
}

/// Accepts every name of a target, and offers the short ones in help and completions.
#[derive(Clone)]
pub struct TargetParser;

impl TypedValueParser for TargetParser {
    type Value = Target;

    fn parse_ref(
        &self,
        command: &clap::Command,
        arg: Option<&clap::Arg>,
        value: &OsStr,
    ) -> Result<Target, clap::Error> {
        StringValueParser::new().try_map(|name| name.parse::<Target>()).parse_ref(command, arg, value)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(Target::ALL.iter().map(|target| PossibleValue::new(target.name()))))
    }
}
