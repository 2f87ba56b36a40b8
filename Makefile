CARGO ?= cargo
MVN ?= mvn -B -q

.NOTPARALLEL:
.PHONY: dist test lint check bench clean test-rust lint-rust lint-scripts check-emulated bench-kernel

dist:

test: test-rust

lint: lint-rust lint-scripts

check: check-emulated

bench: bench-kernel

test-rust:
	$(CARGO) test --locked --workspace

lint-rust:
	$(CARGO) fmt --all --check
	$(CARGO) clippy --locked --workspace --all-targets -- -D warnings

lint-scripts:
	scripts/lint-scripts

check-emulated:
	scripts/test-emulated

bench-kernel:
	rm -rf target/criterion
	$(CARGO) bench --locked -p shuffle-seal-benches --bench checksum

clean:
	rm -rf dist target

-include mk/*.mk
