"""Usage: main.py TARGET_FOLDER BACKEND

Prints the table of targets, and writes it with all other figures and the plots to TARGET_FOLDER/bench.
"""

import sys
from pathlib import Path

import plots
import tables
from results import Results, cpu_name


def main(target: str, backend: str) -> None:
    results = Results(Path(target))
    cpu = f"{cpu_name()}, {backend}"
    summary = f"# {cpu}\n\nFrom 2,000 partitions, unless a row says otherwise.\n\n{tables.targets(results, backend)}"
    (results.folder / "report.md").write_text(f"{summary}\n\n{tables.details(results)}\n")
    plots.draw(results, cpu)
    print(f"{summary}\n\nEvery figure is in {results.folder / 'report.md'}, beside the plots.")


if __name__ == "__main__":
    main(*sys.argv[1:])
