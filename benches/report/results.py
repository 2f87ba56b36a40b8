"""Reads what the benchmarks left in the target folder."""

import csv
import json
import platform
import subprocess
from pathlib import Path

PARTITIONS = [200, 2_000, 20_000, 200_000]
RANDOM_DENSITIES = ["1", "10", "50", "99", "100"]
DENSITIES = [*RANDOM_DENSITIES, "clustered"]


class Results:
    def __init__(self, target: Path) -> None:
        self.folder = target / "bench"
        self.criterion: dict[str, dict[str, float]] = {}
        """The best sample's nanoseconds per call, by group and name."""
        for run in target.glob("criterion/**/round-*"):
            names = json.loads((run / "benchmark.json").read_text())
            samples = json.loads((run / "sample.json").read_text())
            best = min(ns / calls for ns, calls in zip(samples["times"], samples["iters"], strict=True))
            group, name = self.criterion.setdefault(names["group_id"], {}), names["function_id"]
            group[name] = min(best, group.get(name, best))
        self._java = {(r["method"], int(r["partitions"]), r["density"]): float(r["ns"]) for r in self.rows("java")}

    def rows(self, name: str) -> list[dict[str, str]]:
        with (self.folder / f"{name}.tsv").open(newline="") as file:
            return list(csv.DictReader(file, delimiter="\t"))

    def ns(self, method: str, partitions: int, density: str) -> float:
        """One cell of the grid, from JMH or from criterion."""
        return self._java.get((method, partitions, density)) or self.criterion[f"grid {partitions} {density}"][method]


def cpu_name() -> str:
    if platform.system() == "Darwin":
        return subprocess.check_output(["sysctl", "-n", "machdep.cpu.brand_string"], text=True).strip()
    lines = subprocess.check_output(["env", "LC_ALL=C", "lscpu"], text=True).splitlines()
    fields = {name.strip(): value.strip() for name, _, value in (line.partition(":") for line in lines)}
    family = f", family {fields['CPU family']}" if "CPU family" in fields else ""
    return f"{fields['Model name']}{family}"
