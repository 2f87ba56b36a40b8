# The oldest and the newest supported release, which `make test` covers, and those in between.
SPARK_OLDEST = 3.5.10
SPARK_NEWEST = 4.3.0
SPARK_BETWEEN = 4.0.5 4.1.4 4.2.1

# A run often just waits for executors, so releases are tested side by side. Each needs about 3 GB.
SPARK_JOBS ?= 2

# Arguments: the JDK's release, what it reports as its version, and a Spark that runs on it.
test-on-jdk = prefix=$$(scripts/conda-env jdk$1 openjdk=$1) && \
	JAVA_HOME=$$prefix EXPECTED_JDK=$2 spark/run-tests $3 --select-class io.shuffleseal.spark.live.OtherJdkIT

.PHONY: dist-spark spark-test-jars demo test-spark test-spark-all

dist: dist-spark
test: test-spark

dist-spark: dist-java
	$(MVN) -pl spark -am -Dnative.dir=$(abspath $(NATIVE_DIR)) -Dmaven.test.skip package
	cp spark/target/shuffle-seal-spark.jar dist/

spark-test-jars: jni-library
	$(MVN) -pl spark -am -Preal-spark -DskipTests package
	mkdir -p dist
	cp spark/target/shuffle-seal-spark.jar dist/

demo: spark-test-jars
	@spark/submit $(SPARK_NEWEST) --class io.shuffleseal.spark.live.Demo lib/shuffle-seal-spark-tests.jar

test-spark: SPARK_RELEASES = $(SPARK_OLDEST) $(SPARK_NEWEST)
test-spark-all: SPARK_RELEASES = $(SPARK_OLDEST) $(SPARK_BETWEEN) $(SPARK_NEWEST)
test-spark test-spark-all: spark-test-jars
	echo $(SPARK_RELEASES) | xargs -n 1 -P $(SPARK_JOBS) spark/run-tests
	spark/submit $(SPARK_NEWEST) $(abspath spark/src/test/python/pyspark_test.py)
	$(call test-on-jdk,8,1.8,$(SPARK_OLDEST))
	$(call test-on-jdk,25,25,$(SPARK_NEWEST))
