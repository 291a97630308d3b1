//! The values of `--specialize`.

use std::str::FromStr;

use gen_compiler::spirv::{self, Constant};
use gen_compiler::wgsl;

use crate::failure::{Failure, Outcome};

/// `ID=VALUE`.
#[derive(Clone)]
pub struct Specialization {
    key: String,
    value: Constant,
    /// The value as WebGPU passes it.
    number: f64,
}

impl FromStr for Specialization {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (key, value) = text.split_once('=').ok_or("expected ID=VALUE, as in 0=64")?;
        let value = value.trim();
        let integer = value.strip_prefix("0x").map_or_else(|| value.parse(), |digits| i128::from_str_radix(digits, 16));
        let (value, number) = match (value.parse::<bool>(), integer, value.parse::<f64>()) {
            (Ok(truth), ..) => (Constant::Bool(truth), truth.into()),
            (_, Ok(integer), _) => (Constant::Integer(integer), integer as f64),
            (.., Ok(float)) => (Constant::Float(float), float),
            _ => return Err("the value must be a number, `true` or `false`"),
        };
        Ok(Self { key: key.trim().into(), value, number })
    }
}

impl Specialization {
    pub fn for_spirv(&self, options: spirv::Options) -> Outcome<spirv::Options> {
        let refusal =
            |_| Failure::usage(format!("SPIR-V's constants are known by their numbers, and `{}` is none", self.key));
        Ok(options.specialize(self.key.parse().map_err(refusal)?, self.value))
    }

    pub fn for_wgsl(&self, options: wgsl::Options) -> wgsl::Options {
        options.set(&self.key, self.number)
    }
}
