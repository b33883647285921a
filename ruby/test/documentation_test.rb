# frozen_string_literal: true

require_relative "test_helper"
require_relative "page_helper"

class DocumentationTest < TestCase
  include PageHelper

  def test_the_examples_in_the_pages
    pages = Dir.glob("{README.md,docs/*/*.md}", base: ROOT).to_h { [_1, program(File.join(ROOT, _1))] }
    pages.delete("docs/guides/rails.md") # It needs Active Record, so rails/guide_test.rb runs it.
    pages.delete("docs/guides/ruby-streams.md") # It needs a server, so upload_test.rb runs it.
    pages.select! { |_, program| program.match?(/\S/) }
    expected = %w[README.md docs/reference/ruby.md docs/reference/ruby-files.md docs/guides/tokens.md]
    assert_empty expected - pages.keys, "pages without examples"
    pages.each { |page, program| run_program(page, program) }
  end

  def test_every_link_leads_to_a_file_and_a_heading
    links = Dir.glob(File.join(ROOT, "{*.md,docs/*/*.md}")).flat_map do |page|
      File.read(page, encoding: "UTF-8").scan(/\]\((?!https:)([^)#]*)(?:#([^)]+))?\)/).map { [page, *_1] }
    end
    refute_empty links
    assert_empty(links.reject do |page, path, anchor|
      target = path.empty? ? page : File.expand_path(path, File.dirname(page))
      File.exist?(target) && (anchor.nil? || anchors(target).include?(anchor))
    end)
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

  def anchors(page)
    headings = File.read(page, encoding: "UTF-8").scan(/^#+ (.*)/).flatten
    headings.map { _1.downcase.gsub(/[^\w -]/, "").tr(" ", "-") }
  end
end
