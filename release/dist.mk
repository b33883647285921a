# The packages of docs/internals/releasing.md, in $(PKG). Included by the Makefile.
.PHONY: dist dist-source dist-gem dist-wheel dist-cli test-dist test-version

HOST := $(shell rustc --print host-tuple)
ifeq ($(HOST),x86_64-unknown-linux-gnu)
DIST_TARGETS ?= $(HOST) x86_64-unknown-linux-musl aarch64-unknown-linux-gnu
endif
DIST_TARGETS ?= $(HOST)
# A gem can declare only a range of Rubies, so this list may have no gap.
DIST_RUBIES ?= 3.1 3.2 3.3 3.4 4.0
PKG ?= pkg
override PKG := $(abspath $(PKG))

VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
STAGE := $(CARGO_TARGET_DIR)/dist/stage
PYTEST_PACKAGES := PKG="$(PKG)" DIST_RUBIES="$(DIST_RUBIES)" DIST_TARGETS="$(DIST_TARGETS)" \
	PYTHONPATH=release scripts/with-python pytest -p packages

dist: test-version dist-source dist-gem dist-wheel dist-cli

$(PKG):
	mkdir -p "$@"

dist-source: | $(PKG)
	$(RUBY) -S gem build chacha20blake3.gemspec -o "$(PKG)/chacha20blake3-$(VERSION).gem"
	$(RUBY) -C zmq -S gem build omq-blake3zmq.gemspec -o "$(PKG)/omq-blake3zmq-$(VERSION).gem"
	scripts/with-python maturin sdist --out "$(PKG)"
	cargo package --locked --allow-dirty --no-verify -p chacha20blake3
	cp "$(CARGO_TARGET_DIR)/package/chacha20blake3-$(VERSION).crate" "$(PKG)"

# Only for the host, since an extension needs the headers of a Ruby that was built for its target.
dist-gem: | $(PKG)
	@scripts/setup ruby
	rm -rf "$(STAGE)" && mkdir -p "$(STAGE)/build"
	for version in $(DIST_RUBIES); do \
		release/with-ruby $$version release/for-target $(HOST) sh -ec \
			'cd "$$1/build"; ruby "$$2"; make -s install sitearchdir="$$1/gem/ruby/lib"' \
			- "$(STAGE)" "$(CURDIR)/crates/ruby/extconf.rb" || exit; \
	done
	$(RUBY) release/platform_gem.rb "$(STAGE)/gem" "$(PKG)"

dist-wheel: $(addprefix dist-wheel-,$(DIST_TARGETS))
dist-cli: $(addprefix dist-cli-,$(DIST_TARGETS))

# On Linux, maturin checks the library's symbols, and names the wheel for the oldest system that has them.
dist-wheel-%: | $(PKG)
	scripts/with-python release/for-target $* maturin build --locked --target $* --out "$(PKG)" \
		$(if $(findstring musl,$*),--compatibility musllinux_1_2)

dist-cli-%: | $(PKG)
	release/for-target $* sh -ec ' \
		cargo rustc --release --locked -p ccb3 $(if $(findstring musl,$*),-- -C target-feature=+crt-static); \
		tar -czf "$$1" LICENSE -C docs/reference cli.md -C "$$CARGO_TARGET_DIR/$*/release" ccb3' \
		- "$(PKG)/ccb3-$(VERSION)-$*.tar.gz"

test-dist: dist
	@scripts/setup bundler
	$(PYTEST_PACKAGES) release

test-version:
	@scripts/setup ruby
	$(RUBY) -w release/version_test.rb
