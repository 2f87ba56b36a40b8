GUARD_TOOLS = $$(scripts/conda-env guards cargo-deny=0.19.0 actionlint=1.7.12)/bin
SHIPPED_CRATES = --workspace --exclude shuffle-seal-benches

.PHONY: compatibility check-c-abi check-rust-api check-minimum-rust test-minimum-rust check-dependencies audit \
	lint-workflow

lint: lint-workflow
check: check-c-abi check-minimum-rust check-dependencies

# Building cargo-semver-checks takes minutes, which keeps it out of `make check`.
compatibility: check-c-abi check-rust-api check-java-api test-minimum-rust

check-c-abi: dist-c
	python3 tests/compatibility/c_abi.py

check-rust-api:
	tests/compatibility/rust-api

check-minimum-rust:
	tests/compatibility/minimum-rust check --quiet --locked $(SHIPPED_CRATES)

test-minimum-rust:
	tests/compatibility/minimum-rust test --quiet --locked $(SHIPPED_CRATES)

check-dependencies:
	$(GUARD_TOOLS)/cargo-deny --locked check bans licenses sources

# Apart from the other checks, since it needs the RustSec database, and its verdict can change overnight.
audit:
	$(GUARD_TOOLS)/cargo-deny --locked check advisories

lint-workflow:
	$(GUARD_TOOLS)/actionlint
