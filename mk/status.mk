# What the plugin's checks cost, and what they catch. All of it runs on the newest Spark.
SPARK_MAIN = spark/submit $(SPARK_NEWEST) --class io.shuffleseal.spark.$(1) $(2) lib/shuffle-seal-spark-tests.jar
# In place of the tests' options, which stop at the quick compiler.
FULL_JIT = -XX:+UseParallelGC
JOB_RUNS ?= 4

.PHONY: bench-spark bench-spark-job campaign campaign-offline campaign-live

bench: bench-spark

bench-spark: spark-test-jars
	$(call SPARK_MAIN,bench.CheckBenchmark,--driver-memory 3g --driver-java-options '$(FULL_JIT) -Xms3g') \
	  '$(CURDIR)/target/bench/spark.tsv'

bench-spark-job: spark-test-jars
	$(call SPARK_MAIN,bench.JobBenchmark,--driver-java-options '$(FULL_JIT)' --conf 'spark.executor.extraJavaOptions=$(FULL_JIT)') \
	  '$(CURDIR)/target/bench/spark-job.tsv' $(JOB_RUNS)

campaign: campaign-offline campaign-live

campaign-offline: spark-test-jars
	$(call SPARK_MAIN,campaign.OfflineCampaign,--driver-java-options '$(FULL_JIT)')

campaign-live: spark-test-jars
	$(call SPARK_MAIN,campaign.LiveCampaign)
