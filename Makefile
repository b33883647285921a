# `make demo` and `make test` install what they lack. RUBY=/path/to/ruby and PYTHON=/path/to/python
# choose the interpreters.
RUBY ?= ruby
CARGO_TARGET_DIR ?= target
override CARGO_TARGET_DIR := $(abspath $(CARGO_TARGET_DIR))
export RUBY CARGO_TARGET_DIR

CORE := --release --locked -p chacha20blake3 --features rustcrypto
RUN_RUBY := $(RUBY) -w -I ruby/lib
UNOPTIMISED := RUSTC_WORKSPACE_WRAPPER="$(CURDIR)/scripts/unoptimised"
EXTENSION_BUILD := $(CARGO_TARGET_DIR)/extconf

# The steps share one cargo directory, and benchmarks need the machine to themselves.
.NOTPARALLEL:
.PHONY: demo compile develop lint lint-python clippy test $(addprefix test-,rust cli no-std neon avx512 \
	ruby ruby4 zmq install python python-free-threaded python-install interop)

demo: compile
	$(RUN_RUBY) examples/demo.rb

# Builds the extension into ruby/lib, the way that `gem install` builds it.
compile:
	@scripts/setup ruby
	@mkdir -p "$(EXTENSION_BUILD)"
	$(RUBY) -C "$(EXTENSION_BUILD)" "$(CURDIR)/crates/ruby/extconf.rb"
	@$(MAKE) -s -C "$(EXTENSION_BUILD)" install sitearchdir="$(CURDIR)/ruby/lib"

# Builds the extension into python/, and installs the package in the tools' virtual environment.
develop:
	scripts/with-python maturin develop --locked

# The installs come last: they build copies of the checkout, after which cargo builds it again.
test: test-version test-rust test-cli test-no-std test-neon test-ruby test-zmq test-python \
	test-columns test-rails test-interop test-python-install test-install

# One test at a time: calls that overlap divide the threads, and a call left with one is not split.
test-rust:
	RUST_TEST_THREADS=1 cargo test $(CORE)
	cargo test --release --locked -p chacha20blake3-bridge
	cargo test --locked -p chacha20blake3 --no-default-features --features std --test debug_build

test-cli:
	cargo test --release --locked -p ccb3

test-no-std:
	scripts/check-no-std

# The crate that the tests compare with declares a newer Rust than the Arm toolchain, but builds.
test-neon:
	scripts/cargo-aarch64 test $(CORE) --ignore-rust-version

# For machines without AVX-512. Where the CPU has it, test-rust covers it.
test-avx512:
	CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_RUNNER="$(CURDIR)/scripts/run-avx512" \
		cargo test $(CORE) --tests

test-ruby: compile
	@scripts/setup b3sum
	$(RUN_RUBY) -e 'Dir["./ruby/test/*_test.rb"].each { require _1 }'

test-ruby4:
	scripts/with-ruby4 $(MAKE) test-ruby RUBY=ruby

test-zmq: compile
	$(RUN_RUBY) -I zmq/lib -e 'Dir["./zmq/test/*_test.rb"].each { require _1 }'

test-install:
	@scripts/setup ruby bundler
	$(UNOPTIMISED) $(RUBY) -w ruby/test/packaging/install_test.rb

test-python: develop
	scripts/with-python pytest

# PyPI's rencrypt and aeg have no build for this interpreter, and its environment leaves out pandas and Dask.
test-python-free-threaded:
	scripts/with-python --free-threaded maturin develop --locked
	scripts/with-python --free-threaded pytest --ignore python/tests/test_pypi_rencrypt.py \
		--ignore python/tests/test_aegis.py --ignore python/tests/dataframes

test-python-install: develop
	$(UNOPTIMISED) scripts/with-python pytest python/tests/packaging

# This builds ccb3 as test-cli does, and so not a second time.
test-interop: compile develop $(CARGO_TARGET_DIR)/tools/age
	cargo test --release --locked -p ccb3 --no-run
	scripts/with-python pytest python/tests/interop

lint: lint-python clippy
	@scripts/setup linters
	cargo fmt --all --check
	python3 assure/layers.py crates/*/src
	rubocop
	"$$(command -v rbs || command -v "$$($(RUBY) -e 'print Gem.default_exec_format % "rbs"')")" \
		-r digest -I ruby/sig -I zmq/sig validate --silent
	shellcheck .ci/run scripts/* assure/cargo-tool assure/unprivileged release/for-target \
		release/musl-python release/with-ruby
	"$$(scripts/conda-env actionlint actionlint=1.7)/bin/actionlint" .github/workflows/*.yml

lint-python: develop
	scripts/with-python ruff check
	scripts/with-python ruff format --check
	scripts/with-python mypy
	scripts/with-python python -m mypy.stubtest chacha20blake3._native rencrypt

# The release profile reuses the build scripts that the tests have compiled.
clippy:
	@scripts/setup ruby clippy
	cargo clippy --release --locked --workspace --all-targets -- -D warnings
	cargo clippy $(CORE) --no-default-features -- -D warnings

include bench/bench.mk
include python/columns.mk
include ruby/rails.mk
include release/dist.mk
include assure/assure.mk
