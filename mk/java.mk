# The JNI libraries that go into the jars, in one subfolder per Rust target.
NATIVE_DIR ?= target/native
HOST_TARGET = $(shell rustc --print host-tuple)
JNI_LIBRARY = libshuffle_seal_jni.$(if $(findstring apple,$(HOST_TARGET)),dylib,so)

.PHONY: jni-library dist-java test-java lint-java format-java clean-java

dist: dist-java
test: test-java
lint: lint-java
clean: clean-java

jni-library:
	$(CARGO) build --locked --release -p shuffle-seal-jni
	mkdir -p target/native/$(HOST_TARGET)
	install -m 644 $(or $(CARGO_TARGET_DIR),target)/release/$(JNI_LIBRARY) target/native/$(HOST_TARGET)/

dist-java: jni-library
	rm -rf ffi-jni/java/target/classes/META-INF/native
	$(MVN) -pl ffi-jni/java -Dnative.dir=$(abspath $(NATIVE_DIR)) -Dmaven.test.skip package
	mkdir -p dist
	cp ffi-jni/java/target/shuffle-seal-0.1.0.jar dist/shuffle-seal.jar

test-java: jni-library
	$(MVN) -pl ffi-jni/java test

# -q would hide the warnings that fail the build.
lint-java:
	$(filter-out -q,$(MVN)) -Dorg.slf4j.simpleLogger.defaultLogLevel=warn -Plint spotless:check test-compile

format-java:
	$(MVN) spotless:apply

clean-java:
	rm -rf ffi-jni/java/target spark/target benches/jmh/target tests/rig/target
