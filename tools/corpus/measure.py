#!/usr/bin/python3
"""Compares our code and compile time with IGC's on the realistic kernels. Prints a table and draws a chart."""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import cases
import outside
from outside import TARGETS, Failed, call

MEASURED = ("skl", "tgl")
REPEATS = 50
# For each target: instructions and cycles over IGC's, IGC's milliseconds, and ours.
Row = dict[str, tuple[float, float, float, float]]


def work(genc: Path, case: cases.Case, zebin: Path, target: str, launches: Path) -> list[int]:
    """The instructions and cycles of all launches, whose results must be right."""
    folder = launches.parent
    call(genc, "run", zebin, "--target", target, "--launch", launches, "--out-dir", folder, "--stats", folder / "stats")
    if faults := case.faults(folder):
        raise Failed(f"{case.source.stem} on {target}: {faults[0]}")
    return [sum(each[key] for each in json.loads((folder / "stats").read_text())) for key in ("instructions", "cycles")]


def seconds(command: list[object], repeats: int) -> float:
    start = time.perf_counter()
    call(*command, "--repeat", repeats)
    return time.perf_counter() - start


def peak_mebibytes(command: list[object]) -> float:
    words = ["/usr/bin/time", "--format=%M", *map(str, command)]
    return int(subprocess.run(words, capture_output=True, text=True, check=True).stderr) / 1024


def measure(genc: Path, case: cases.Case, folder: Path) -> tuple[Row, float]:
    outside.expect_from_pocl(case)
    launches, module, row, peak = case.write_launches(folder), outside.spirv(case, "intel", folder), {}, 0.0
    for target in (name for name in MEASURED if not case.needs & TARGETS[name][2]):
        command: list[object] = [genc, "compile", module, "--target", target, "-o", folder / "ours"]
        zebin, igc_seconds = min((outside.igc(module, target, folder) for _ in range(3)), key=lambda done: done[1])
        once, many = (min(seconds(command, repeats) for _ in range(3)) for repeats in (1, 1 + REPEATS))
        ours, theirs = (work(genc, case, path, target, launches) for path in (folder / "ours", zebin))
        row[target] = (ours[0] / theirs[0], ours[1] / theirs[1], 1e3 * igc_seconds, 1e3 * (many - once) / REPEATS)
        peak = max(peak, peak_mebibytes(command))
    return row, peak


def table(rows: dict[str, Row]) -> str:
    def cells(figures: tuple[float, ...] | None) -> str:
        if not figures:
            return " | | | | |"
        instructions, cycles, theirs, ours = figures
        return f" {instructions:.2f} | {cycles:.2f} | {theirs:.0f} | {ours:.2f} | {theirs / ours:.0f} |"

    def mean(target: str) -> tuple[float, ...]:
        columns = zip(*(row[target] for row in rows.values() if target in row))
        return tuple(statistics.geometric_mean(column) for column in columns)

    titles = "".join(f" {target}: instructions | cycles | IGC ms | our ms | times faster |" for target in MEASURED)
    lines = [f"| kernel |{titles}", "|---|" + "--:|" * 5 * len(MEASURED)]
    lines += [f"| {name} |" + "".join(cells(row.get(target)) for target in MEASURED) for name, row in rows.items()]
    return "\n".join([*lines, "| **geometric mean** |" + "".join(cells(mean(target)) for target in MEASURED)])


def chart(rows: dict[str, Row]) -> str:
    """A panel for each target, with two bars for each kernel and a line where IGC is."""
    step, scale, panel, left, top = 18, 180, 310, 120, 50
    bottom, parts = top + step * len(rows), []
    for number, name in enumerate(rows):
        parts.append(f'<text x="{left - 8}" y="{top + step * number + 11}" text-anchor="end">{name}</text>')
    for column, target in enumerate(MEASURED):
        x = left + panel * column
        parts.append(f'<text x="{x}" y="20" font-weight="bold">{target}, over IGC (shorter is better)</text>')
        for kind, (title, colour) in enumerate([("instructions", "#2166ac"), ("modelled cycles", "#d6791b")]):
            parts.append(f'<text x="{x + 85 * kind}" y="38" fill="{colour}">{title}</text>')
            for number, figures in ((n, row[target]) for n, row in enumerate(rows.values()) if target in row):
                y, width = top + step * number + 7 * kind, scale * figures[kind]
                parts.append(f'<rect x="{x}" y="{y}" width="{width:.0f}" height="6" fill="{colour}"/>')
        for ratio in (0.5, 1.0, 1.5):
            at, colour = x + scale * ratio, "black" if ratio == 1 else "#ccc"
            parts.append(f'<path d="M{at} {top - 4}V{bottom}" stroke="{colour}"/>')
            parts.append(f'<text x="{at}" y="{bottom + 14}" text-anchor="middle">{ratio}</text>')
    size = f'width="{left + panel * len(MEASURED)}" height="{bottom + 24}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    return "\n".join([head, f'<rect {size} fill="white"/>', *parts, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--genc", type=Path, default=Path("target/release/genc"))
    parser.add_argument("--chart", type=Path, help="where to write the chart, as SVG")
    args = parser.parse_args()
    rows, peaks = {}, {}
    for case in cases.find("app_*"):
        name = case.source.stem.removeprefix("app_")
        with tempfile.TemporaryDirectory() as scratch:
            rows[name], peaks[name] = measure(args.genc, case, Path(scratch))
    print(table(rows))
    print(f"\nThe peak memory of `genc compile` is at most {max(peaks.values()):.1f} MiB.")
    if args.chart:
        args.chart.write_text(chart(rows))


if __name__ == "__main__":
    main()
