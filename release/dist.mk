# The packages of docs/internals/releasing.md, in $(PKG). Included by the Makefile.
.PHONY: dist dist-source dist-gem dist-wheel dist-cli test-dist test-version

# A gem can declare only a range of Rubies, so this list may have no gap.
DIST_RUBIES ?= 3.1 3.2 3.3 3.4 4.0
PKG ?= pkg
override PKG := $(abspath $(PKG))

VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
STAGE := $(CARGO_TARGET_DIR)/dist
PYTEST_PACKAGES := PKG="$(PKG)" DIST_RUBIES="$(DIST_RUBIES)" PYTHONPATH=release \
	scripts/with-python pytest -p packages

dist: test-version dist-source dist-gem dist-wheel dist-cli

$(PKG):
	mkdir -p "$@"

dist-source: | $(PKG)
	$(RUBY) -S gem build chacha20blake3.gemspec -o "$(PKG)/chacha20blake3-$(VERSION).gem"
	$(RUBY) -C zmq -S gem build omq-blake3zmq.gemspec -o "$(PKG)/omq-blake3zmq-$(VERSION).gem"
	scripts/with-python maturin sdist --out "$(PKG)"
	cargo package --locked --allow-dirty --no-verify -p chacha20blake3
	cp "$(CARGO_TARGET_DIR)/package/chacha20blake3-$(VERSION).crate" "$(PKG)"

dist-gem: | $(PKG)
	@scripts/setup ruby
	rm -rf "$(STAGE)" && mkdir -p "$(STAGE)/build"
	for version in $(DIST_RUBIES); do \
		release/with-ruby $$version ruby -C "$(STAGE)/build" "$(CURDIR)/crates/ruby/extconf.rb" && \
		release/with-ruby $$version $(MAKE) -s -C "$(STAGE)/build" install \
			sitearchdir="$(STAGE)/gem/ruby/lib" || exit; \
	done
	$(RUBY) release/platform_gem.rb "$(STAGE)/gem" "$(PKG)"

dist-wheel: | $(PKG)
	scripts/with-python maturin build --locked --out "$(PKG)"

dist-cli: | $(PKG)
	cargo build --release --locked -p ccb3
	tar -czf "$(PKG)/ccb3-$(VERSION)-$$(rustc --print host-tuple).tar.gz" \
		LICENSE -C docs/reference cli.md -C "$(CARGO_TARGET_DIR)/release" ccb3

test-dist: dist
	$(PYTEST_PACKAGES) release

test-version:
	@scripts/setup ruby
	$(RUBY) -w release/version_test.rb
