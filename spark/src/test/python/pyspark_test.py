"""The plugin under PySpark, on healthy jobs and a damaged one. Run by spark/submit."""

from pyspark.sql import SparkSession

spark = (
    SparkSession.builder.master("local-cluster[1,1,1024]")
    .config("spark.plugins", "io.shuffleseal.spark.ShuffleSealPlugin")
    .config("spark.shuffle.mapStatus.checksum.enabled", "true")
    .config("spark.sql.shuffle.partitions", "4")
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

spark.stop()
print("PySpark: 1 passed, 0 failed")
