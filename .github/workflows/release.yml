# Builds the packages and keeps them as artifacts. It publishes nothing.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  unix:
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        include:
          # This one builds the wheel and ccb3 for glibc, musl and ARM, and the x86-64 gem.
          - { os: ubuntu-24.04, container: "rust:1.95-bookworm" }
          # This one adds the ARM gem, and tests the other ARM packages on real hardware.
          - { os: ubuntu-24.04-arm, container: "rust:1.95-bookworm" }
          - { os: macos-15 }
          - { os: macos-15-intel }
    runs-on: ${{ matrix.os }}
    container: ${{ matrix.container }}
    steps:
      - uses: actions/checkout@v5
      - uses: mamba-org/setup-micromamba@v2
      - if: runner.os == 'macOS'
        uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - if: runner.os == 'macOS'
        uses: ruby/setup-ruby@v1
        with:
          ruby-version: "3.4"
      - run: git config --global --add safe.directory "$PWD"
      - run: rustup default 1.95
      - if: github.ref_type == 'tag'
        run: grep -Fx "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - run: make test-dist
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: pkg/

  windows:
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        os: [windows-2025, windows-11-arm]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: rustup default 1.95
      - run: pip wheel --no-deps --wheel-dir pkg .
      - run: cargo build --release --locked -p ccb3 && cp target/release/ccb3.exe LICENSE pkg/
      - run: pip install pkg/*.whl && python -c "import chacha20blake3" && pkg/ccb3.exe --version
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: pkg/
