.PHONY: check-retry-model check-retry-kills bench-retry

check: check-retry-model check-retry-kills
bench: bench-retry

# The flag applies to every dependency too, so the build gets a folder of its own.
check-retry-model:
	RUSTFLAGS='--cfg loom' $(CARGO) test --locked -p shuffle-seal-retry --test model --target-dir target/loom

check-retry-kills:
	scripts/need-apt strace
	$(CARGO) test --locked -p shuffle-seal-retry --test suite -- --ignored

bench-retry:
	mkdir -p target/bench
	$(CARGO) bench --locked -p shuffle-seal-retry --bench targets > target/bench/retry.tsv
	cat target/bench/retry.tsv
