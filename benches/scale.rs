//! How much more time and memory ten times the kernel takes. Each compile has a process of its own, for its peak.
//!
//! Arguments pick shapes, as in `cargo bench --bench scale -- exits live`.

#[path = "../tests/it/growth.rs"]
mod growth;
#[path = "../tests/it/shapes.rs"]
mod shapes;

use std::error::Error;
use std::fmt::Debug;
use std::process::Command;
use std::time::Instant;
use std::{env, fs};

use gen_compiler::ir::Module;
use gen_compiler::{Compiler, Target};
use growth::Growth;
use shapes::Shape;

const SHAPES: [Shape; 4] = [Shape::Straight, Shape::Branches, Shape::Pressure, Shape::Loop];
/// The first argument of a process that measures one kernel.
const MEASURE: &str = "--measure";

/// The kernels of one shape.
struct Family {
    name: String,
    /// The smaller of the two sizes.
    size: usize,
    module: Box<dyn Fn(usize) -> Module>,
}

impl Family {
    fn new<S: Copy + Debug + 'static>(shape: S, size: usize, module: fn(S, usize) -> Module) -> Self {
        Self { name: format!("{shape:?}").to_lowercase(), size, module: Box::new(move |size| module(shape, size)) }
    }
}

fn families() -> impl Iterator<Item = Family> {
    let plain = SHAPES.map(|shape| Family::new(shape, 3_000, shapes::module));
    plain.into_iter().chain(Growth::ALL.map(|shape| Family::new(shape, 1_000, Growth::module)))
}

fn family(name: &str) -> Result<Family, String> {
    families().find(|family| family.name == name).ok_or(format!("there is no shape `{name}`"))
}

/// The process's peak resident memory, in KiB. It needs Linux.
fn peak() -> Result<f64, Box<dyn Error>> {
    let status = fs::read_to_string("/proc/self/status")?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).ok_or("the peak memory is not known")?;
    Ok(line.trim().trim_end_matches("kB").trim().parse()?)
}

/// Prints the seconds of the best of some compiles, and the memory that the kernel and the first one took.
fn measure(family: &Family, size: usize) -> Result<(), Box<dyn Error>> {
    let mut compiler = Compiler::new(Target::SKL);
    compiler.compile(&(family.module)(1))?;
    let (before, mut best, mut memory) = (peak()?, f64::MAX, None);
    for _ in 0..9 {
        // A module is verified only once, so each round has its own.
        let module = (family.module)(size);
        let start = Instant::now();
        compiler.compile(&module)?;
        best = best.min(start.elapsed().as_secs_f64());
        memory.get_or_insert(peak()? - before);
    }
    println!("{best} {}", memory.unwrap_or(0.0));
    Ok(())
}

/// The seconds and the KiB that a process of its own measures.
fn figures(family: &Family, size: usize) -> Result<[f64; 2], Box<dyn Error>> {
    let output = Command::new(env::current_exe()?).args([MEASURE, &family.name, &size.to_string()]).output()?;
    let text = String::from_utf8(output.stdout)?;
    let (seconds, memory) = text.trim().split_once(' ').ok_or_else(|| String::from_utf8_lossy(&output.stderr))?;
    Ok([seconds.parse()?, memory.parse()?])
}

fn compare(family: &Family) -> Result<(), Box<dyn Error>> {
    let ([small_time, small_memory], [time, memory]) =
        (figures(family, family.size)?, figures(family, 10 * family.size)?);
    let (milliseconds, mebibytes) = (1e3 * time, memory / 1024.0);
    println!(
        "{}: {:.1} times the time ({milliseconds:.0} ms), {:.1} times the memory ({mebibytes:.0} MiB)",
        family.name,
        time / small_time,
        memory / small_memory
    );
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let args: Vec<String> = env::args().skip(1).filter(|arg| arg != "--bench").collect();
    match &args[..] {
        [] => families().try_for_each(|family| compare(&family)),
        [flag, name, size] if flag == MEASURE => measure(&family(name)?, size.parse()?),
        names => names.iter().try_for_each(|name| compare(&family(name)?)),
    }
}
