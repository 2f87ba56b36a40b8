PREFIX ?= /usr/local
CBINDGEN = $$(scripts/cargo-tool cbindgen 0.29.4) --quiet ffi-c --output include/shuffle_seal.h
STAGE = packaging/stage $(or $(CARGO_TARGET_DIR),target)/release

.PHONY: build-c dist-c install header test-c lint-header check-sanitizers

dist: dist-c
test: test-c
lint: lint-header
check: check-sanitizers

build-c:
	$(CARGO) build --locked --release -p shuffle-seal-c -p shuffle-seal-cli

dist-c: build-c
	$(STAGE) dist

install: build-c
	$(STAGE) "$(DESTDIR)$(PREFIX)"

header:
	$(CBINDGEN)

# Fails if the header had drifted from the source, and mends it.
lint-header:
	$(CBINDGEN) --verify

test-c:
	tests/c/run

check-sanitizers:
	tests/c/run --sanitize
