//! A picture of the register file over a kernel's instructions, as SVG.

use std::fmt::Write;

use gen_encode::Decoder;
use gen_isa::{Footprint, Instruction, RegisterSet, Target};

use crate::failure::Outcome;

/// The pixels of a register's row, and of the margins for the axes and the title.
const ROW: usize = 5;
const MARGIN: usize = 44;
/// Longer code is squeezed into this many pixels.
const MAX_WIDTH: f64 = 1800.0;

/// The general registers that an instruction reads and writes.
fn registers(target: Target, instruction: &Instruction) -> [RegisterSet; 2] {
    // An indirect operand may be anywhere, which would shade the whole file.
    let mut direct = *instruction;
    for operand in direct.src.iter_mut().chain([&mut direct.dst]).filter(|operand| operand.is_indirect()) {
        *operand = gen_isa::Operand::NONE;
    }
    let footprint = Footprint::of(target, &direct);
    [footprint.reads, footprint.writes].map(|set| set & RegisterSet::GENERAL)
}

/// What is live before each instruction: read later, in the listing's order or round a loop, before it is written.
fn liveness(code: &[(usize, Instruction)], touched: &[[RegisterSet; 2]]) -> Vec<RegisterSet> {
    let mut live = vec![RegisterSet::EMPTY; code.len() + 1];
    loop {
        let before = live.clone();
        for (n, (offset, instruction)) in code.iter().enumerate().rev() {
            let distances =
                [instruction.jip(), instruction.uip()].into_iter().filter(|_| instruction.opcode.is_branch());
            let targets = distances
                .map(|distance| code.partition_point(|&(at, _)| at < offset.saturating_add_signed(distance as isize)));
            let after = targets.fold(live[n + 1], |set, to| set | live[to]);
            live[n] = after.without(touched[n][1]) | touched[n][0];
        }
        if live == before {
            return live;
        }
    }
}

/// Registers run down and instructions across. A bar is a live value, with a dark mark where it is written.
pub fn picture(target: Target, name: &str, bytes: &[u8]) -> Outcome<String> {
    let code: Vec<(usize, Instruction)> =
        Decoder::new(target, gen_encode::without_padding(bytes)).collect::<Result<_, _>>()?;
    let touched: Vec<[RegisterSet; 2]> = code.iter().map(|(_, instruction)| registers(target, instruction)).collect();
    let (live, count) = (liveness(&code, &touched), target.register_count() as usize);
    let step = (MAX_WIDTH / code.len() as f64).min(8.0);
    let (width, height) = ((step * code.len() as f64) as usize + 2 * MARGIN, count * ROW + 2 * MARGIN);
    let size = format!("width=\"{}\" height=\"{height}\"", width.max(640));
    // XML has no way to write these characters.
    let name = name.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ");
    let name = name.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    let mut text =
        format!("<svg xmlns=\"http://www.w3.org/2000/svg\" {size} font-family=\"sans-serif\" font-size=\"11\">\n");
    _ = writeln!(text, "<rect {size} fill=\"white\"/>");
    _ = writeln!(
        text,
        "<text x=\"{MARGIN}\" y=\"24\">{name} for {target}: live registers (light) and writes (dark) at each instruction</text>"
    );
    let x = |inst: usize| MARGIN as f64 + step * inst as f64;
    for register in 0..count {
        let y = MARGIN + register * ROW;
        if register % 16 == 0 {
            _ = writeln!(text, "<text x=\"{}\" y=\"{}\" text-anchor=\"end\">r{register}</text>", MARGIN - 4, y + ROW);
        }
        let colours: Vec<Option<&str>> = (0..code.len())
            .map(|n| {
                [(touched[n][1], "#08519c"), (live[n], "#9ecae1")]
                    .into_iter()
                    .find(|(set, _)| set.intersects(RegisterSet::member(register)))
                    .map(|(_, colour)| colour)
            })
            .collect();
        let mut start = 0;
        for run in colours.chunk_by(|a, b| a == b) {
            if let Some(colour) = run[0] {
                let length = step * run.len() as f64;
                _ = writeln!(
                    text,
                    "<rect x=\"{:.1}\" y=\"{y}\" width=\"{length:.2}\" height=\"{}\" fill=\"{colour}\"/>",
                    x(start),
                    ROW - 1
                );
            }
            start += run.len();
        }
    }
    for inst in (0..code.len()).step_by(((80.0 / step) as usize).next_multiple_of(10)) {
        _ = writeln!(text, "<text x=\"{:.0}\" y=\"{}\">{inst}</text>", x(inst), height - MARGIN + 16);
    }
    Ok(text + "</svg>\n")
}
