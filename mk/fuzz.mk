FUZZ_SECONDS ?= 600
FUZZ_TARGETS ?=

.PHONY: fuzz lint-fuzz

lint: lint-fuzz

fuzz:
	tests/fuzz/run $(FUZZ_SECONDS) $(FUZZ_TARGETS)

lint-fuzz:
	$(CARGO) fmt --check --manifest-path tests/fuzz/Cargo.toml
	$(CARGO) clippy --no-default-features --manifest-path tests/fuzz/Cargo.toml --target-dir target -- -D warnings
