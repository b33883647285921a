# frozen_string_literal: true

require_relative "test_helper"
require_relative "page_helper"

class DocumentationTest < TestCase
  include PageHelper

  def test_the_examples_in_the_pages
    pages = Dir.glob("{README.md,docs/*.md}", base: ROOT).to_h { [_1, program(File.join(ROOT, _1))] }
    pages.delete("docs/rails.md") # It needs Active Record, so rails/guide_test.rb runs it.
    pages.delete("docs/ruby-streams.md") # It needs a server, so upload_test.rb runs it.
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
end
