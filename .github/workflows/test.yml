name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  debian:
    timeout-minutes: 60
    runs-on: ubuntu-24.04
    container: rust:1.95-bookworm
    steps:
      - uses: actions/checkout@v5
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
      # Git refuses a checkout that belongs to a user outside the container.
      - run: git config --global --add safe.directory "$PWD"
      - run: .ci/run

  unix:
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04-arm, macos-15, macos-15-intel]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
      - uses: ruby/setup-ruby@v1
        with:
          ruby-version: "3.4"
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: rustup default 1.95
      - if: runner.os == 'macOS'
        run: brew install b3sum
      - run: make test-rust test-cli test-ruby test-python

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
      - run: cargo test --release --locked -p chacha20blake3 -- --test-threads=1
      - run: cargo run --release --locked -p ccb3 -- --version
      - run: pip install . pytest
      - run: pytest python/tests/test_contract.py python/tests/test_batch.py python/tests/test_keys.py

  windows-gem:
    timeout-minutes: 45
    runs-on: windows-2025
    steps:
      - uses: actions/checkout@v5
      - uses: ruby/setup-ruby@v1
        with:
          ruby-version: "3.4"
      - run: rustup default 1.95 && rustup target add x86_64-pc-windows-gnu
      - run: gem build chacha20blake3.gemspec && gem install --local chacha20blake3-*.gem
      - run: ruby examples/demo.rb
