//! How much more time and memory ten times the kernel takes. Each compile has a process of its own, for its peak.

#[path = "../tests/it/shapes.rs"]
mod shapes;

use std::error::Error;
use std::process::Command;
use std::time::Instant;
use std::{env, fs};

use gen_compiler::{Compiler, Target};
use shapes::Shape;

const SHAPES: [Shape; 4] = [Shape::Straight, Shape::Branches, Shape::Pressure, Shape::Loop];
const SIZES: [usize; 2] = [3_000, 30_000];

/// The process's peak resident memory, in KiB. It needs Linux.
fn peak() -> Result<f64, Box<dyn Error>> {
    let status = fs::read_to_string("/proc/self/status")?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).ok_or("the peak memory is not known")?;
    Ok(line.trim().trim_end_matches("kB").trim().parse()?)
}

/// Prints the seconds of the best of some compiles, and the memory that the kernel and the first one took.
fn measure(shape: Shape, statements: usize) -> Result<(), Box<dyn Error>> {
    let mut compiler = Compiler::new(Target::SKL);
    compiler.compile(&shapes::module(shape, 1))?;
    let (before, mut best, mut memory) = (peak()?, f64::MAX, None);
    for _ in 0..9 {
        // A module is verified only once, so each round has its own.
        let module = shapes::module(shape, statements);
        let start = Instant::now();
        compiler.compile(&module)?;
        best = best.min(start.elapsed().as_secs_f64());
        memory.get_or_insert(peak()? - before);
    }
    println!("{best} {}", memory.unwrap_or(0.0));
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    if let [_, shape, statements] = &env::args().collect::<Vec<_>>()[..] {
        return measure(SHAPES[shape.parse::<usize>()?], statements.parse()?);
    }
    for (number, shape) in SHAPES.iter().enumerate() {
        let mut figures = Vec::new();
        for size in SIZES {
            let output = Command::new(env::current_exe()?).args([number, size].map(|n| n.to_string())).output()?;
            for word in String::from_utf8(output.stdout)?.split_whitespace() {
                figures.push(word.parse::<f64>()?);
            }
        }
        let [small_time, small_memory, time, memory] = figures[..] else { return Err("a compile failed".into()) };
        let (milliseconds, mebibytes) = (1e3 * time, memory / 1024.0);
        println!(
            "{shape:?}: {:.1} times the time ({milliseconds:.0} ms), {:.1} times the memory ({mebibytes:.0} MiB)",
            time / small_time,
            memory / small_memory
        );
    }
    Ok(())
}
