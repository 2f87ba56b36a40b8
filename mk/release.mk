.PHONY: cross-build release test-release test-install check-install-c

check: check-install-c

cross-build:
	packaging/cross-build

release: cross-build
	$(MAKE) dist NATIVE_DIR=target/cross/native MVN="$(MVN) -Prelease"
	for kind in sources javadoc; do \
		cp ffi-jni/java/target/shuffle-seal-$$(packaging/version)-$$kind.jar dist/shuffle-seal-$$kind.jar && \
		cp spark/target/shuffle-seal-spark-$$(packaging/version)-$$kind.jar dist/shuffle-seal-spark-$$kind.jar || exit; \
	done

test-release: release
	tests/install/release

test-install: check-install-c
	tests/install/cargo

check-install-c:
	tests/install/c
