"""The two plots, each with the limit drawn in."""

from collections.abc import Callable, Sequence
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from results import PARTITIONS, RANDOM_DENSITIES, Results

# The method, its label, its colour and its line.
SERIES = [
    ("patch", "Java: one update per index", "#d55e00", "-"),
    ("tuned", "Java, tuned", "#e69f00", "-"),
    ("gather", "Rust: scalar gather + crc32fast", "#cc79a7", "-"),
    ("jni", "shuffle-seal from Java", "#56b4e9", "-"),
    ("crc32", "shuffle-seal", "#0072b2", "-"),
    ("read", "the limit: one read of the array", "#000000", "--"),
]


def draw(results: Results, cpu: str) -> None:
    _plot(
        results.folder / "by-partitions.svg",
        f"CRC32 of partition lengths, half non-empty ({cpu})",
        "partitions",
        [f"{n:,}" for n in PARTITIONS],
        lambda method: [results.ns(method, n, "50") for n in PARTITIONS],
    )
    _plot(
        results.folder / "by-density.svg",
        f"CRC32 of 20,000 partition lengths ({cpu})",
        "partitions that are non-empty",
        [f"{density}%" for density in RANDOM_DENSITIES],
        lambda method: [results.ns(method, 20_000, density) for density in RANDOM_DENSITIES],
    )


def _plot(file: Path, title: str, x_label: str, ticks: Sequence[str], times: Callable[[str], list[float]]) -> None:
    figure = Figure(figsize=(9, 4.2), layout="constrained")
    axes = figure.subplots()
    for method, label, colour, line in SERIES:
        axes.plot(ticks, [ns / 1000 for ns in times(method)], line, color=colour, label=label, marker=".")
    axes.set(title=title, xlabel=x_label, ylabel="µs per call (log scale)", yscale="log")
    axes.yaxis.set_major_formatter("{x:g}")
    axes.yaxis.set_minor_locator(NullLocator())
    axes.grid(alpha=0.3)
    figure.legend(loc="outside right center", frameon=False)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": ""}):
        figure.savefig(file, metadata={"Date": None})
