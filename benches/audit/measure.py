"""Times `shuffle-seal audit`.

Usage: measure.py COMMAND LOG.zstd REPLAY...
REPLAY is a command that prints the CPU seconds in which Spark replays the log that is added to it.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import longer

GB = 10**9
RUNS = 5


def seconds(*command: str | Path, cores: int = 1) -> float:
    """The best wall time, since a neighbour can only slow a run."""
    chosen = sorted(os.sched_getaffinity(0))[:cores]
    times = []
    for _ in range(RUNS):
        start = time.perf_counter()
        run = subprocess.run(command, stdout=subprocess.DEVNULL, preexec_fn=lambda: os.sched_setaffinity(0, chosen))
        times.append(time.perf_counter() - start)
        if run.returncode not in (0, 1):
            sys.exit(f"{command} failed")
    return min(times)


def write(path: Path, log: bytes, size: int) -> int:
    with path.open("wb") as file:
        file.writelines(longer.chunks(log, size))
    return path.stat().st_size


def speeds(command: str, replay: list[str], log: bytes, folder: Path) -> None:
    plain, packed = folder / "plain", folder / "plain.zst"
    size = write(plain, log, GB)
    alone = seconds(command, "audit", plain)
    print(f"  plain, one core: {size / alone / GB:.2f} GB/s")

    # Spark's level.
    subprocess.run(["zstd", "-1", "--quiet", "--force", "--no-check", plain], check=True)
    ours, theirs = seconds(command, "audit", packed), seconds("zstd", "-dc", packed)
    print(f"  zstd, one core: {size / ours / GB:.2f} GB/s of plain log, {ours / theirs:.2f}x the time of zstd -dc")

    cores = len(os.sched_getaffinity(0))
    with tempfile.TemporaryDirectory(dir=folder) as many:
        for core in range(cores):
            Path(many, f"log-{core}").hardlink_to(plain)
        together = seconds(command, "audit", many, cores=cores)
    print(f"  {cores} files on {cores} cores: {cores * size / together / GB:.2f} GB/s")

    write(plain, log, GB // 5)
    spark = float(subprocess.run([*replay, plain], check=True, stdout=subprocess.PIPE).stdout)
    print(f"  {spark / seconds(command, 'audit', plain):.1f}x as fast as Spark's replay")


def peak_megabytes(command: str, log: bytes, size: int) -> float:
    with subprocess.Popen([command, "audit", "-"], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as audit:
        assert audit.stdin is not None
        audit.stdin.writelines(longer.chunks(log, size))
        # getrusage would also count this process's memory, which the child had until it started the command.
        status = Path(f"/proc/{audit.pid}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6


def main() -> None:
    command, short, *replay = sys.argv[1:]
    log = subprocess.run(["zstd", "-dc", short], check=True, stdout=subprocess.PIPE).stdout
    lines = log.splitlines(keepends=True)
    tasks = b"".join(line for line in lines if line.startswith(b'{"Event":"SparkListenerTask'))
    others = b"".join(line for line in lines if not line.startswith(b'{"Event":"org.apache.spark.sql.'))
    for name, mix in [("As Spark wrote it", log), ("Without SQL's events", others)]:
        print(f"{name}, {len(tasks) / len(mix):.0%} of it the events of tasks:")
        with tempfile.TemporaryDirectory() as folder:
            speeds(command, replay, mix, Path(folder))
    for size in (1, 10):
        print(f"Peak memory on {size} GB: {peak_megabytes(command, log, size * GB):.1f} MB")


if __name__ == "__main__":
    main()
