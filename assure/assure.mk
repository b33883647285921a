# The checks of docs/internals/checks.md. Included by the Makefile.
.PHONY: assure assure-quick assure-constant-time assure-timing assure-wiping assure-guard-pages \
	assure-fuzz assure-handshake assure-mutants assure-deny assure-bindings assure-platforms \
	assure-ownership

assure: assure-quick assure-ownership assure-bindings assure-timing assure-platforms assure-fuzz \
	assure-handshake assure-mutants

# The checks that are quick and give the same result each time.
assure-quick: assure-constant-time assure-wiping assure-guard-pages assure-deny

# Valgrind reports the verdicts too, and the test counts them, so its log is only for finding a fault.
MEMCHECK_LOG := $(CARGO_TARGET_DIR)/constant-time.log
MEMCHECK := valgrind --error-limit=no --leak-check=no --log-file=$(MEMCHECK_LOG)

assure-constant-time:
	@test "$$(uname -sm)" = "Linux x86_64" || { echo "$@ needs x86-64 Linux" >&2; exit 1; }
	@scripts/setup valgrind
	for choice in portable/plain avx2/plain avx2/both; do \
		CHACHA20BLAKE3_BACKEND=$${choice%/*} CHACHA20BLAKE3_SHAPES=$${choice#*/} \
			CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_RUNNER="$(MEMCHECK)" \
			cargo test $(CORE) --test constant_time -- --ignored --test-threads=1 || \
			{ echo "The stack traces are in $(MEMCHECK_LOG)" >&2; exit 1; }; \
	done

# Our VAES kernel runs only under the avx2 backend, which is not the default on a CPU with AVX-512.
with_vaes = $(1) $(if $(shell grep -sm1 -o avx512vl /proc/cpuinfo),&& CHACHA20BLAKE3_BACKEND=avx2 $(1))

assure-timing:
	$(call with_vaes,cargo test $(CORE) --test timing -- --ignored --nocapture)

assure-wiping:
	@getconf GNU_LIBC_VERSION >/dev/null || { echo "$@ needs glibc" >&2; exit 1; }
	$(call with_vaes,cargo test $(CORE) --test wiping -- --ignored)

assure-guard-pages:
	$(call with_vaes,cargo test $(CORE) --test core guard_pages)

assure-ownership:
	@test "$$(uname -s) $$(id -u)" = "Linux 0" || { echo "$@ needs root on Linux" >&2; exit 1; }
	cargo test $(CORE) --test core file::ownership -- --ignored

# The installed packages on an old CPU, under valgrind and over a million calls.
# BINDINGS takes pytest's options, such as `-k valgrind`.
assure-bindings: dist-gem dist-wheel dist-cli
	@scripts/setup qemu valgrind
	$(PYTEST_PACKAGES) assure/test_bindings.py $(BINDINGS)

FUZZ_TARGETS ?= age file key_text kernels
FUZZ_SECONDS ?= 600
FUZZ := $(CARGO_TARGET_DIR)/fuzz

# RUSTC_BOOTSTRAP lets the stable compiler use AddressSanitizer. The pinned files are the seeds,
# and the workspace's lock file makes the libraries the ones that we ship.
assure-fuzz:
	cp Cargo.lock fuzz/
	for target in $(FUZZ_TARGETS); do \
		mkdir -p "$(FUZZ)/corpus/$$target" && \
		RUSTC_BOOTSTRAP=1 assure/cargo-tool fuzz@0.13.2 run --codegen-units 16 --target-dir "$(FUZZ)" \
			$$target "$(FUZZ)/corpus/$$target" crates/core/tests/samples -- \
			-max_total_time=$(FUZZ_SECONDS) -timeout=30 -verbosity=0 -print_final_stats=1 || exit; \
	done

# It prints its seed, and SEED=N makes the same mutations again.
assure-handshake: compile
	MUTATION_SECONDS=$(FUZZ_SECONDS) $(RUN_RUBY) -I zmq/lib zmq/test/mutation_test.rb

# MUTANTS takes more options, such as `--shard 0/4`, `--re Stream` or `--iterate`.
# RUSTC_BOOTSTRAP lets the test harness stop at the first failure. Status 3 means that a mutant hung,
# which counts as caught.
assure-mutants:
	RUSTC_BOOTSTRAP=1 CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_RUNNER="$(CURDIR)/assure/unprivileged" \
		assure/cargo-tool mutants@27.1.0 --output "$(CARGO_TARGET_DIR)" $(MUTANTS) || \
		{ test $$? = 3 && test ! -s "$(CARGO_TARGET_DIR)/mutants.out/missed.txt"; }

assure-platforms:
	scripts/check-platforms

assure-deny:
	"$$(scripts/conda-env cargo-deny cargo-deny=0.19)/bin/cargo-deny" --locked --workspace check licenses sources
