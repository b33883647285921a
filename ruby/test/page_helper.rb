# frozen_string_literal: true

require "tmpdir"

# Runs the `ruby` blocks of each page as one program, in an empty directory. Two comments are checks:
#
#   expression # => value
#   expression # raises ErrorClass
#
# A block that starts with `gem` belongs in a Gemfile, and is left to the packaging test. One after the line
# `<!-- needs: rails -->` runs only if the caller says that it has Rails.
module PageHelper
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

  private

  # The page with all but its Ruby blanked out, so that a failure gives the page's line number.
  def program(path, rails: false)
    File.read(path, encoding: "UTF-8")
        .gsub("<!-- needs: rails -->\n```ruby") { rails ? _1 : "\n```" }
        .gsub(/^```ruby\n(?!gem )(.*?)^```$|^.*?$/m) { Regexp.last_match(1)&.prepend("\n") }
        .gsub(/^(.*\S) +# => (.*)$/, 'documented((\1), (\2))')
        .gsub(/^(.*\S) +# raises ([\w:]+).*$/, 'documented_error(\2) { \1 }')
  end

  def run_program(page, program, *options, env: {})
    script = "#{CHECKS}\neval($stdin.read.force_encoding('UTF-8'), binding, #{page.inspect})"
    Dir.mktmpdir do |chdir|
      run_ruby("-rchacha20blake3", *options, "-e", script, stdin_data: program, chdir:, env:)
    end
  end
end
