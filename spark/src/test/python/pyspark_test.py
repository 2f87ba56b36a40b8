"""The plugin under PySpark, at its defaults. Run by spark/submit, which may give the number of generated jobs."""

import sys
from collections import Counter
from pathlib import Path
from random import Random, SystemRandom

from py4j.protocol import Py4JJavaError
from pyspark import TaskContext
from pyspark.sql import SparkSession

IDS = 600
GENERATED_JOBS = int(sys.argv[1]) if sys.argv[1:] else 6

spark = (
    SparkSession.builder.master("local-cluster[1,1,1024]")
    .config("spark.plugins", "io.shuffleseal.spark.ShuffleSealPlugin")
    .config("spark.sql.shuffle.partitions", "4")
    .config("spark.shuffle.compress", "false")
    .getOrCreate()
)
context = spark.sparkContext
live = context._jvm.io.shuffleseal.spark.live
home = Path.cwd()

counts = spark.range(0, 100, 1, 3).selectExpr("id % 5 AS k").groupBy("k").count()
assert sorted(map(tuple, counts.collect())) == [(k, 20) for k in range(5)]
assert live.App.metric("verified") > 0
assert live.App.metric("damaged") == 0

pairs = [(n, n) for n in range(100)]
shuffle_id = context._jsc.sc().newShuffleId() + 1
shuffled = context.parallelize(pairs, 3).partitionBy(4)
assert sorted(shuffled.collect()) == pairs
assert live.App.metric("damaged") == 0

tracker = live.App.activeTracker()
shuffle = tracker.shuffleStatuses().get(shuffle_id).get()
live.Fault.BLOCK_EMPTIED.apply(shuffle.mapStatuses(), 4)
shuffle.invalidateSerializedMapOutputStatusCache()
tracker.incrementEpoch()
assert sorted(shuffled.collect()) == pairs
assert live.App.metric("healedByRebuild") == 1
assert live.App.metric("readsBalanced") == 3
assert live.App.metric("readsUnbalanced") + live.App.metric("readsUndecided") == 0

# The rows are not compressed, so that only the trailer can tell.
words = context.parallelize([(n, "needle") for n in range(100)], 2).partitionBy(2)
right = sorted(words.collect())
data = next(file for file in home.rglob("shuffle_*.data") if b"needle" in file.read_bytes())
data.write_bytes(data.read_bytes().replace(b"needle", b"noodle"))
assert sorted(words.collect()) == right
assert live.App.metric("healedByRerun") == 1


def unordered(rows):
    rows = list(rows)
    SystemRandom().shuffle(rows)
    return rows


def losing_the_executor(name):
    """Once, after its first task, a stage finds the executor's shuffle files gone."""
    mark = home / name

    def lose(rows):
        rows = list(rows)
        if TaskContext.get().partitionId() == 0 and not mark.exists():
            mark.touch()
            for index in list(home.rglob("shuffle_*.index")):
                index.unlink()
        return rows

    return lose


# Each step keeps pairs of an id and a value that must be unique.
HEALTHY = {
    "partitionBy": lambda rows: rows.map(lambda row: row).partitionBy(3),
    "reduceByKey": lambda rows: rows.map(lambda row: row).reduceByKey(max, 3),
    "groupBy": lambda rows: rows.groupBy(lambda row: row[0] % 11, 3).flatMap(lambda group: group[1]),
}
NOT_REPEATABLE = {
    "repartition": lambda rows: rows.repartition(3),
    "random keys": lambda rows: rows.keyBy(lambda _: SystemRandom().randrange(99)).partitionBy(3).values(),
    "enumerate": lambda rows: rows.mapPartitions(enumerate).partitionBy(3).values(),
    "zipWithUniqueId": lambda rows: rows.keys().zipWithUniqueId().partitionBy(3),
}


def run(name, steps, losses):
    """The stages after the steps with these numbers lose the executor."""
    rows = context.parallelize([(n, n) for n in range(IDS)], 2).mapPartitions(unordered)
    for number, step in enumerate(steps):
        rows = {**HEALTHY, **NOT_REPEATABLE}[step](rows)
        if number in losses:
            rows = rows.mapPartitions(losing_the_executor(f"{name}-{number}"))
    try:
        result = rows.collect()
    except Py4JJavaError as error:
        if "it wrote other rows" in str(error):
            return "stopped"
        if "indeterminate" in str(error):
            return "stopped by Spark"
        raise
    ids, values = zip(*result, strict=True)
    assert sorted(ids) == list(range(IDS)) and len(set(values)) == IDS, (steps, losses)
    return "right"


assert run("kept", ["enumerate"], [0]) == "stopped"
assert run("rolled-back", ["random keys", "partitionBy"], [0]) == "right"
assert run("twice", ["groupBy", "reduceByKey"], [0, 1]) == "right"

endings = Counter()
for seed in range(GENERATED_JOBS):
    random = Random(seed)
    kinds = list(HEALTHY) if seed % 2 else [*HEALTHY, *NOT_REPEATABLE]
    steps = random.choices(kinds, k=random.randint(1, 3))
    ending = run(f"seed-{seed}", steps, [random.randrange(len(steps))])
    is_healthy = all(step in HEALTHY for step in steps)
    assert ending == "right" or not is_healthy, (seed, steps)
    endings[f"{'healthy' if is_healthy else 'not repeatable'}, {ending}"] += 1

spark.stop()
print(f"PySpark: passed, with the generated jobs {dict(endings)}")
