.PHONY: build-rig test-rig demo-retry

test: test-rig

build-rig: dist-c jni-library
	$(MVN) -pl tests/rig -am -Preal-spark -DskipTests package
	$(CXX) -std=c++17 -Wall -Wextra -Wpedantic -Werror -pthread -Iinclude tests/rig/server/main.cpp \
		-Ldist/lib -lshuffle_seal -Wl,-rpath,"$(CURDIR)/dist/lib" -o tests/rig/target/shuffle-server

test-rig: build-rig
	tests/rig/submit org.junit.platform.console.ConsoleLauncher execute --disable-banner --disable-ansi-colors \
		--fail-if-no-tests --select-class io.shuffleseal.rig.StageRetryIT

demo-retry: build-rig
	@tests/rig/submit io.shuffleseal.rig.Demo
