CARGO ?= cargo
MVN ?= mvn -B -q

.NOTPARALLEL:
.PHONY: dist test lint check bench clean test-rust lint-rust lint-scripts

dist:

test: test-rust

lint: lint-rust lint-scripts

check:

bench:

test-rust:
	$(CARGO) test --locked --workspace

lint-rust:
	$(CARGO) fmt --all --check
	$(CARGO) clippy --locked --workspace --all-targets -- -D warnings

lint-scripts:
	scripts/lint-scripts

clean:
	rm -rf dist target

-include mk/*.mk
