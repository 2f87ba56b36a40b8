"""The plugin under PySpark, on healthy jobs and a damaged one. Run by spark/submit."""

from pathlib import Path
from random import SystemRandom

from py4j.protocol import Py4JJavaError
from pyspark.sql import SparkSession

spark = (
    SparkSession.builder.master("local-cluster[1,1,1024]")
    .config("spark.plugins", "io.shuffleseal.spark.ShuffleSealPlugin")
    .config("spark.shuffle.mapStatus.checksum.enabled", "true")
    .config("spark.sql.shuffle.partitions", "4")
    .config("spark.shuffle.compress", "false")
    .config("spark.shuffleSeal.audit", "content")
    .getOrCreate()
)
live = spark.sparkContext._jvm.io.shuffleseal.spark.live

counts = spark.range(0, 100, 1, 3).selectExpr("id % 5 AS k").groupBy("k").count()
assert sorted(map(tuple, counts.collect())) == [(k, 20) for k in range(5)]
assert live.App.metric("verified") > 0
assert live.App.metric("damaged") == 0

pairs = [(n, n) for n in range(100)]
shuffle_id = spark.sparkContext._jsc.sc().newShuffleId() + 1
shuffled = spark.sparkContext.parallelize(pairs, 3).partitionBy(4)
assert sorted(shuffled.collect()) == pairs
assert live.App.metric("damaged") == 0

tracker = live.App.activeTracker()
shuffle = tracker.shuffleStatuses().get(shuffle_id).get()
live.Fault.BLOCK_EMPTIED.apply(shuffle.mapStatuses(), 4)
shuffle.invalidateSerializedMapOutputStatusCache()
tracker.incrementEpoch()
assert sorted(shuffled.collect()) == pairs
assert live.App.metric("healedByRebuild") == 1

spark.sparkContext._jsc.sc().listenerBus().waitUntilEmpty()
assert live.App.metric("readsBalanced") == 3
assert live.App.metric("readsUnbalanced") + live.App.metric("readsUndecided") == 0

# The rows are not compressed, so that only the digest can tell.
words = spark.sparkContext.parallelize([(n, "needle") for n in range(100)], 2).partitionBy(2)
right = sorted(words.collect())
data = next(file for file in Path().rglob("shuffle_*.data") if b"needle" in file.read_bytes())
data.write_bytes(data.read_bytes().replace(b"needle", b"noodle"))
try:
    outcome = str(words.collect())
except Py4JJavaError as error:
    outcome = str(error)
assert "but their content differs" in outcome, outcome
assert sorted(words.collect()) == right


def rerun_a_map_halfway(partition, rows):
    """The first reader's result is kept. The second finds a map's output lost."""
    values = [value for _, value in rows]
    if partition == 0:
        max(home.rglob("shuffle_*.index"), key=lambda file: file.stat().st_mtime_ns).unlink()
    return values


home = Path.cwd()
incidents = live.App.metric("damaged")
at_random = spark.sparkContext.parallelize(range(1000), 2).map(lambda n: (SystemRandom().randrange(99), n))
at_random.partitionBy(2).mapPartitionsWithIndex(rerun_a_map_halfway).collect()
assert live.App.metric("damaged") == incidents + 1, "a mix of two attempts is never silent"

spark.stop()
print("PySpark: 1 passed, 0 failed")
