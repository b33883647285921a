# frozen_string_literal: true

require_relative "test_helper"
require "tmpdir"

# Runs the `ruby` blocks of each page as one program, in an empty directory. Two comments are checks:
#
#   expression # => value
#   expression # raises ErrorClass
#
# A block that starts with `gem` belongs in a Gemfile, and is left to the packaging test.
class DocumentationTest < TestCase
  CHECKS = <<~'RUBY'
    def documented(actual, expected)
      raise "documented as #{expected.inspect}, but is #{actual.inspect}" unless actual == expected
    end

    def documented_error(type)
      yield
    rescue type
      nil
    else
      raise "documented to raise #{type}, but does not"
    end
  RUBY

  def test_the_examples_in_the_pages
    pages = Dir.glob("{README.md,docs/*.md}", base: ROOT).to_h { [_1, program(File.join(ROOT, _1))] }
    pages.select! { |_, program| program.match?(/\S/) }
    assert_empty %w[README.md docs/ruby.md docs/ruby-files.md] - pages.keys, "pages without examples"
    pages.each { |page, program| run_program(page, program) }
  end

  def test_the_demo
    output = run_ruby(File.join(ROOT, "examples/demo.rb"), __FILE__)
    assert_match(/#{File.size(__FILE__)} bytes.*refused.*#{ChaCha20Blake3.backend}.*MB/m, output)
  end

  def test_the_conversation
    assert_equal "Message 1: one\nMessage 2: two\nMessage 3: three\n",
                 run_ruby(File.join(ROOT, "examples/conversation.rb"))
  end

  def test_the_backup
    Dir.mktmpdir do |directory|
      backup = ->(*words) { run_ruby(File.join(ROOT, "examples/backup.rb"), *words, chdir: directory) }
      backup.call("store", backup.call("keygen", "identity").chomp, __FILE__, "stored")
      backup.call("restore", "identity", "stored", "restored")
      assert_equal File.read(__FILE__), File.read(File.join(directory, "restored"))
    end
  end

  def test_the_csv_export
    assert_equal "10000 orders, 50005000 cents\n", run_ruby(File.join(ROOT, "examples/csv_export.rb"))
  end

  private

  # The page with all but its Ruby blanked out, so that a failure gives the page's line number.
  def program(path)
    File.read(path, encoding: "UTF-8")
        .gsub(/^```ruby\n(?!gem )(.*?)^```$|^.*?$/m) { Regexp.last_match(1)&.prepend("\n") }
        .gsub(/^(.*\S) +# => (.*)$/, 'documented((\1), (\2))')
        .gsub(/^(.*\S) +# raises ([\w:]+).*$/, 'documented_error(\2) { \1 }')
  end

  def run_program(page, program)
    script = "#{CHECKS}\neval($stdin.read.force_encoding('UTF-8'), binding, #{page.inspect})"
    Dir.mktmpdir { run_ruby("-rchacha20blake3", "-e", script, stdin_data: program, chdir: _1) }
  end
end
