//! Measures the worst error of each math function, and prints it beside its bound as a Markdown table.

mod catalogue;
mod engine;
mod error;
mod geometric;
mod inputs;
mod kernel;

use std::process::ExitCode;

use clap::{Parser, ValueEnum};
use gen_compiler::ir::Type;

use crate::catalogue::{Function, Kind};
use crate::engine::Engine;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Runs each math function as compiled code in the simulator, with the math unit at its documented worst, and compares
/// the results with a reference of higher precision. Fails if an error is beyond its bound.
#[derive(Parser)]
#[command(name = "sweep")]
struct Args {
    /// Random inputs for each function and type, after the special values. One half operand takes every value.
    #[arg(long, default_value_t = 1_000_000)]
    inputs: usize,
    /// Seeds the random inputs.
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// A target's name, or `ir` for the reference interpreter.
    #[arg(long, default_value = "skl")]
    target: Engine,
    /// The types to measure.
    #[arg(long, value_delimiter = ',', default_value = "half,float,double")]
    types: Vec<Precision>,
    /// The functions to measure; all by default.
    #[arg(long, value_delimiter = ',')]
    only: Vec<String>,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Precision {
    Half,
    Float,
    Double,
}

impl Precision {
    fn ty(self) -> Type {
        [Type::F16, Type::F32, Type::F64][self as usize]
    }
}

/// The largest error, with the operands and the result that have it.
struct Worst {
    error: f64,
    operands: [f64; 2],
    got: f64,
}

fn main() -> ExitCode {
    match sweep(&Args::parse()) {
        Ok(failures) if failures.is_empty() => return ExitCode::SUCCESS,
        Ok(failures) => eprintln!("{}", failures.join("\n")),
        Err(error) => eprintln!("sweep: {error}"),
    }
    ExitCode::FAILURE
}

/// Prints the table, and returns a line for each error beyond its bound.
fn sweep(args: &Args) -> Result<Vec<String>> {
    let mut functions = catalogue::all();
    let is_named = |row: &str, name: &str| row.split(',').next() == Some(name);
    let rows =
        || functions.iter().map(|function| function.name).chain(geometric::ALL.iter().map(|function| function.name));
    if let Some(unknown) = args.only.iter().find(|name| !rows().any(|row| is_named(row, name))) {
        return Err(format!("there is no function `{unknown}`").into());
    }
    let is_wanted = |row: &str| args.only.is_empty() || args.only.iter().any(|name| is_named(row, name));
    functions.retain(|function| is_wanted(function.name));
    let types = &args.types;

    let heads: String = types.iter().map(|precision| format!(" {precision:?} | bound |").to_lowercase()).collect();
    println!("| function |{heads}\n|---|{}", "--:|--:|".repeat(types.len()));
    let mut failures = Vec::new();
    for function in &functions {
        let mut row = format!("| `{}` |", function.name);
        for ty in types.iter().map(|precision| precision.ty()) {
            let bound = function.bound(ty);
            if bound.is_nan() {
                row += " | |";
                continue;
            }
            let Worst { error, operands: [x, y], got } = worst(args, function, ty)?;
            row += &format!(" {error:.2} | {bound} |");
            if error > bound {
                failures.push(format!("{} of {ty} ({x:e}, {y:e}) is {got:e}: {error:.2} ULP off", function.name));
            }
        }
        println!("{row}");
    }
    for function in geometric::ALL.iter().filter(|function| is_wanted(function.name)) {
        let cells = types.iter().map(|precision| geometric::cells(args, function, precision.ty(), &mut failures));
        println!("| `{}` |{}", function.name, cells.collect::<Result<String>>()?);
    }
    Ok(failures)
}

fn worst(args: &Args, function: &Function, ty: Type) -> Result<Worst> {
    let mut operands = inputs::generate(function, ty, args.inputs, args.seed);
    operands.retain(|&[x, y]| (function.domain)(x, y));
    let buffer = |column: usize, kind: Kind| {
        let bits = |number: f64| if kind == Kind::Int { number as i64 as u64 } else { ty.encode_float(number) };
        operands
            .iter()
            .flat_map(|pair| bits(pair[column]).to_le_bytes().into_iter().take(kind.ty(ty).bytes() as usize))
            .collect()
    };
    let result = function.measured().ty(ty);
    let out = vec![0; operands.len() * result.bytes() as usize];
    let buffers = [out, buffer(0, Kind::Float), buffer(1, function.second_operand.unwrap_or(Kind::Float))];
    let out = args.target.run(&kernel::spirv(function, ty), &function.mode.options(), operands.len() as u32, buffers);
    let out = out.map_err(|error| format!("{} of {ty}: {error}", function.name))?;

    let measured = operands.iter().zip(out.chunks(result.bytes() as usize)).map(|(&operands, bytes)| {
        let bits = bytes.iter().rev().fold(0, |high, &byte| high << 8 | u64::from(byte));
        let got = if result.is_float() { ty.decode_float(bits) } else { result.signed(bits) as f64 };
        Worst { error: error::measure(function, ty, args.target.flushes(), operands, got), operands, got }
    });
    Ok(measured.max_by(|a, b| a.error.total_cmp(&b.error)).ok_or("there are no inputs")?)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_within_bounds(target: &str, types: &str) {
        let args = Args::parse_from(["sweep", "--inputs", "1000", "--target", target, "--types", types]);
        assert_eq!(sweep(&args).unwrap(), [""; 0]);
    }

    #[test]
    fn every_type_is_within_its_bounds_on_skylake() {
        assert_within_bounds("skl", "half,float,double");
    }

    #[test]
    fn halves_and_floats_are_within_their_bounds_with_flushed_denormals() {
        assert_within_bounds("ivb", "half,float");
    }

    #[test]
    fn halves_and_floats_are_within_their_bounds_without_64_bit_types() {
        assert_within_bounds("tgl", "half,float");
    }

    #[test]
    fn emulated_doubles_are_within_their_bounds() {
        assert_within_bounds("tgl", "double");
    }

    #[test]
    fn wrong_results_are_seen() {
        let exp = catalogue::all().into_iter().find(|function| function.name == "exp").unwrap();
        let error = |ty, x, got| error::measure(&exp, ty, false, [x, 1.0], got);
        assert_eq!(error(Type::F64, 1.0, std::f64::consts::E + 8.0 * f64::EPSILON).round(), 4.0);
        assert_eq!(error(Type::F32, 0.0, 1.0 + 5.0 * f64::from(f32::EPSILON)), 5.0);
        assert!(error(Type::F32, -90.0, 0.0) > 1e5 && error::measure(&exp, Type::F32, true, [-90.0, 1.0], 0.0) == 0.0);
        assert!(error(Type::F32, -87.0, 0.0) > 1e6 && error(Type::F32, 88.0, f64::INFINITY) > 1e6);
        assert!(
            error(Type::F32, f64::NEG_INFINITY, -0.0).is_infinite() && error(Type::F32, 1.0, f64::NAN).is_infinite()
        );
    }
}
