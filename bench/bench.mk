# `make bench` runs every benchmark and rewrites the results in docs/reference/performance.md. Each bench-*
# target runs one, prints its tables, and leaves its records in $(RESULTS) as JSON lines.
# `make bench-publish` rewrites the page from the records that are there.
#
# OLD_GEM=/path/to/lib adds an earlier chacha20blake3 gem, built for Ruby 4.0, to that Ruby's tables.
# OLD_ZMQ=/load:/path adds omq-blake3zmq 0.3.0, if Ruby 4.0 can load omq.
# AGE=/directory names another build of age and age-keygen.
BENCHMARKS := $(addprefix bench-,rails python-columns tokens \
	ruby-sealing python-sealing rust ruby no-aes batches seal \
	ruby-algorithms python hashes files files-age files-tree ruby-files python-files zmq zmq-ruby4 ruby-sweep \
	python-sweep files-sweep load)
.PHONY: bench $(BENCHMARKS) bench-publish bench-files-scaling compile-ruby4 bench-programs

RESULTS := $(CARGO_TARGET_DIR)/bench
CCB3 := $(CARGO_TARGET_DIR)/release/ccb3
RUST_BENCH := $(CARGO_TARGET_DIR)/release/chacha20blake3-bench
AGE ?= $(CARGO_TARGET_DIR)/tools/age
RUN_RUBY4 := scripts/with-ruby4 ruby -w -I ruby/lib
record = mkdir -p "$(RESULTS)" && $(1) >"$(RESULTS)/$@.jsonl" && python3 bench/report.py <"$(RESULTS)/$@.jsonl"

bench: $(BENCHMARKS) bench-publish

bench-publish:
	scripts/with-python python bench/publish.py $(BENCHMARKS:%="$(RESULTS)/%.jsonl")

bench-programs:
	@scripts/setup rbnacl time
	cargo build --release --locked -p ccb3 -p chacha20blake3-bench

compile-ruby4:
	scripts/with-ruby4 $(MAKE) compile RUBY=ruby

$(CARGO_TARGET_DIR)/tools/age:
	GOBIN="$@" scripts/go install filippo.io/age/cmd/...@v1.4.0

bench-ruby-sealing: compile-ruby4
	$(call record,$(RUN_RUBY4) bench/ruby/sealing.rb)

bench-python-sealing: develop
	$(call record,scripts/with-python python bench/python/sealing.py)

bench-rust: bench-programs
	$(call record,"$(RUST_BENCH)")

bench-ruby: compile-ruby4
	$(call record,$(RUN_RUBY4) bench/ruby/aead.rb encrypt decrypt)

# Hides AES-NI, PCLMULQDQ and their vector forms from OpenSSL, as on a CPU that lacks them.
bench-no-aes: export OPENSSL_ia32cap := ~0x200000200000000:~0x60000000000
bench-no-aes: compile-ruby4
	$(call record,env -u OLD_GEM SIZES="64 1024 16384 1048576" $(RUN_RUBY4) bench/ruby/aead.rb encrypt)

bench-batches: compile-ruby4
	$(call record,$(RUN_RUBY4) bench/ruby/batches.rb)

# RbNaCl is there only for the system's Ruby.
bench-seal: compile bench-programs
	$(call record,env -u OLD_GEM $(RUN_RUBY) bench/ruby/aead.rb seal open)

bench-ruby-algorithms: compile bench-programs
	$(call record,$(RUN_RUBY) bench/ruby/algorithms.rb)

bench-python: develop bench-programs
	$(call record,scripts/with-python python bench/python/main.py)

bench-hashes: compile bench-programs
	$(call record,$(RUN_RUBY) bench/ruby/hashes.rb "$(RUST_BENCH)")

bench-files: bench-programs $(AGE)
	$(call record,python3 bench/files/run.py peers "$(CCB3)" "$(AGE)")

bench-files-age: bench-programs $(AGE)
	$(call record,python3 bench/files/run.py age "$(CCB3)" "$(AGE)")

bench-files-tree: bench-programs $(AGE)
	$(call record,BENCH_DIR="$(CARGO_TARGET_DIR)" python3 bench/files/run.py tree "$(CCB3)" "$(AGE)")

bench-ruby-files: compile bench-programs
	$(call record,$(RUN_RUBY) bench/ruby/files.rb "$(CCB3)")

bench-python-files: develop bench-programs
	$(call record,scripts/with-python python bench/python/files.py "$(CCB3)")

bench-zmq: compile bench-programs
	$(call record,env -u OLD_ZMQ -u RUBYLIB $(RUN_RUBY) -I zmq/lib bench/zmq/main.rb)

bench-zmq-ruby4: compile-ruby4
	$(call record,$(RUN_RUBY4) -I zmq/lib bench/zmq/main.rb)

bench-ruby-sweep: compile-ruby4
	$(call record,$(RUN_RUBY4) bench/ruby/sweep.rb)

bench-python-sweep: develop
	$(call record,scripts/with-python python bench/python/sweep.py)

bench-files-sweep: bench-programs
	$(call record,python3 bench/files/run.py sweep "$(CCB3)")

bench-load: compile-ruby4 develop
	$(call record,scripts/with-ruby4 scripts/with-python python bench/load.py ruby -I ruby/lib)

# Not part of `make bench`: it takes minutes, and 20 GiB of tmpfs.
bench-files-scaling: bench-programs
	$(call record,python3 bench/files/run.py scaling "$(CCB3)")
