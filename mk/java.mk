# The JNI libraries that go into the jars, in one subfolder per Rust target.
NATIVE_DIR ?= target/native
HOST_TARGET = $(shell rustc --print host-tuple)
JNI_LIBRARY = libshuffle_seal_jni.$(if $(findstring apple,$(HOST_TARGET)),dylib,so)

.PHONY: jni-library dist-java test-java check-java check-java-jdks check-java-install check-java-api bench-java lint-java format-java clean-java

dist: dist-java
test: test-java
lint: lint-java
check: check-java
bench: bench-java
clean: clean-java

jni-library:
	$(CARGO) build --locked --release -p shuffle-seal-jni
	mkdir -p target/native/$(HOST_TARGET)
	install -m 644 $(or $(CARGO_TARGET_DIR),target)/release/$(JNI_LIBRARY) target/native/$(HOST_TARGET)/

dist-java: jni-library
	rm -rf ffi-jni/java/target/classes/META-INF/native
	$(MVN) -pl ffi-jni/java -Dnative.dir=$(abspath $(NATIVE_DIR)) -Dmaven.test.skip package
	mkdir -p dist
	cp ffi-jni/java/target/shuffle-seal-$$(packaging/version).jar dist/shuffle-seal.jar

test-java: jni-library
	$(MVN) -pl ffi-jni/java test

check-java: check-java-jdks check-java-install check-java-api

# The tests again on the oldest JDK, from which the loader's tests also start the newest.
check-java-jdks: jni-library
	jdk8=$$(scripts/conda-env jdk8 openjdk=8) && jdk25=$$(scripts/conda-env jdk25 openjdk=25) && \
		$(MVN) -pl ffi-jni/java -Djvm="$$jdk8/bin/java" -Djdk25="$$jdk25" test

check-java-install: jni-library
	tests/install/maven

check-java-api:
	tests/compatibility/java-api

bench-java: jni-library
	$(MVN) -pl benches/jmh -am -Dmaven.test.skip package
	java -cp benches/jmh/target/benchmarks.jar io.shuffleseal.ChecksumReport target/bench

# -q would hide the warnings that fail the build.
lint-java:
	$(filter-out -q,$(MVN)) -Dorg.slf4j.simpleLogger.defaultLogLevel=warn -Plint spotless:check test-compile

format-java:
	$(MVN) spotless:apply

clean-java:
	rm -rf ffi-jni/java/target spark/target benches/jmh/target tests/rig/target
