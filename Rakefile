# frozen_string_literal: true

# The Makefile does the work. These tasks run it with the Ruby that runs rake.
{
  compile: ["compile", "Build the extension into ruby/lib"],
  test: ["test-ruby", "Run the gem's tests"],
  cargo_test: ["test-rust", "Run the Rust core's tests"],
  clippy: ["clippy", "Lint the Rust code"],
  bench: ["bench-ruby", "Time the gem beside OpenSSL and RbNaCl"]
}.each do |name, (target, description)|
  desc description
  task(name) { sh "make", "-C", __dir__, target, "RUBY=#{RbConfig.ruby}" }
end

task default: :test
