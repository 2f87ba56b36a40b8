# The oldest and the newest supported release, which `make test` covers, and those in between.
SPARK_OLDEST = 3.5.10
SPARK_NEWEST = 4.3.0
SPARK_BETWEEN = 4.0.5 4.1.4 4.2.1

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

test-spark: spark-test-jars
	spark/run-tests $(SPARK_OLDEST)
	spark/run-tests $(SPARK_NEWEST)
	spark/submit $(SPARK_NEWEST) $(abspath spark/src/test/python/pyspark_test.py)
	$(call test-on-jdk,8,1.8,$(SPARK_OLDEST))
	$(call test-on-jdk,25,25,$(SPARK_NEWEST))

test-spark-all: test-spark
	set -e; for version in $(SPARK_BETWEEN); do spark/run-tests $$version; done
