"""Makes one long application out of a short event log."""

import re
from collections.abc import Iterator

# Larger than any id in the short log.
STRIDE = 100_000
IDS = re.compile(
    rb'"(?:Job ID|Stage ID|RDD ID|ID|accumulatorId|executionId|rootExecutionId)":\d+'
    rb'|"(?:Parent IDs|Stage IDs)":\[[\d,]+\]'
    rb'|"spark\.sql\.execution\.id":"\d+"'
    rb"|\[\d+(?=,-?\d+\][],])"  # The accumulator in one of the driver's updates.
)
ONCE = re.compile(rb'{"Event":"SparkListener(LogStart|Application|Environment|ResourceProfile|Executor|BlockManager)')


def chunks(log: bytes, size: int) -> Iterator[bytes]:
    """Its start, and then its jobs again and again under new ids, until they make up so many bytes."""
    lines = log.splitlines(keepends=True)
    yield b"".join(line for line in lines if ONCE.match(line) and b"ApplicationEnd" not in line)

    ids: list[int] = []

    def placeholder(number: re.Match[bytes]) -> bytes:
        ids.append(int(number[0]))
        return b"%d"

    jobs = b"".join(line for line in lines if not ONCE.match(line))
    template = IDS.sub(lambda found: re.sub(rb"\d+", placeholder, found[0]), jobs.replace(b"%", b"%%"))
    for copy in range(-(-size // len(jobs))):
        yield template % tuple(number + copy * STRIDE for number in ids)
