CARGO ?= cargo
MVN ?= mvn -B -q

.NOTPARALLEL:
.PHONY: dist test lint check bench clean test-rust lint-rust lint-scripts check-emulated bench-kernel

dist:

test: test-rust

lint: lint-rust lint-scripts

check: check-emulated

bench: bench-kernel build-c
	"$$(scripts/python-env plots matplotlib==3.10.8)/bin/python" benches/report/main.py target \
		"$$(target/release/shuffle-seal cpu | sed -n 's/^in use: //p')"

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
