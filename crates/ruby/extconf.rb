# frozen_string_literal: true

# Writes a Makefile that builds the extension with cargo. RubyGems' own Cargo builder is broken
# before 3.4.6, and this way the gem needs no other gem.

require "rbconfig"
require "shellwords"

config = RbConfig::CONFIG
system_name = config["host_os"]
abort "On Windows, chacha20blake3 needs RubyInstaller's Ruby and its DevKit." if system_name.include?("mswin")

cargo = ENV.fetch("CARGO", "cargo")
unless system(cargo, "--version", out: File::NULL)
  abort "chacha20blake3 is built with Rust, but `#{cargo}` does not run. See https://rustup.rs"
end

quote = ->(word) { word.shellescape.gsub("$", "$$") }

# A target directory that the user chose is a cache to keep. Our own is removed after the install.
target = File.expand_path(ENV.fetch("CARGO_TARGET_DIR", "cargo-build"))

build = [cargo, "rustc", "--release", "--locked", "--manifest-path", File.join(__dir__, "Cargo.toml")]
build += ["--target-dir", target]

triple = ENV.fetch("CARGO_BUILD_TARGET", nil)

case system_name
when /darwin/
  build += ["--", "-C", "link-arg=-Wl,-undefined,dynamic_lookup"]
  file = "libchacha20blake3_ruby.dylib"
when /mingw/
  # Rust's default on Windows is Microsoft's toolchain, which this Ruby was not built with.
  triple = config["host_cpu"] == "aarch64" ? "aarch64-pc-windows-gnullvm" : "x86_64-pc-windows-gnu"
  build += ["--target", triple]
  file = "chacha20blake3_ruby.dll"
else
  file = "libchacha20blake3_ruby.so"
end
library = File.join(target, *triple, "release", file)

# For musl, as on Alpine, rustup's Rust links statically unless told not to, and then makes no library.
flags = "#{ENV.fetch('RUSTFLAGS', '')} -C target-feature=-crt-static"
variables = ["RUBY=#{quote[RbConfig.ruby]}", *("RUSTFLAGS=#{quote[flags]}" if system_name.include?("musl"))]

# Old RubyGems sets sitearchdir only in RbConfig; later ones override it on make's command line.
File.write("Makefile", <<~MAKE)
  sitearchdir = #{config['sitearchdir']}
  destination = $(DESTDIR)$(sitearchdir)/chacha20blake3/#{config['MAJOR']}.#{config['MINOR']}

  .PHONY: all install clean

  all:
  \t#{variables.join(' ')} #{build.map(&quote).join(' ')}

  install: all
  \tmkdir -p "$(destination)"
  \tinstall #{quote[library]} "$(destination)/chacha20blake3.#{config['DLEXT']}"
  \trm -rf cargo-build

  clean:
  \trm -rf cargo-build
MAKE
