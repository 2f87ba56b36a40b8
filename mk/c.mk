CBINDGEN = $$(scripts/cargo-tool cbindgen 0.29.4) --quiet ffi-c --output include/shuffle_seal.h

.PHONY: header test-c lint-header check-sanitizers

test: test-c
lint: lint-header
check: check-sanitizers

header:
	$(CBINDGEN)

# cbindgen --verify rewrites a header that has drifted, and fails.
lint-header:
	$(CBINDGEN) --verify

test-c:
	tests/c/run

check-sanitizers:
	tests/c/run --sanitize
