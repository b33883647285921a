# frozen_string_literal: true

# Streams CSV through gzip into an encrypted file and back. No plaintext reaches the disk.

require "chacha20blake3"
require "csv"
require "tmpdir"
require "zlib"

key = ChaCha20Blake3.generate_key

Dir.mktmpdir do |directory|
  path = File.join(directory, "orders.csv.gz.ccb3")

  ChaCha20Blake3::Writer.open(path, key:, aad: "orders") do |writer|
    Zlib::GzipWriter.wrap(writer) do |gzip|
      csv = CSV.new(gzip) << %w[order cents]
      1.upto(10_000) { csv << ["order #{_1}", _1] }
    end
  end

  ChaCha20Blake3::Reader.open(path, key:, aad: "orders") do |reader|
    Zlib::GzipReader.wrap(reader) do |gzip|
      cents = CSV.new(gzip, headers: true).map { Integer(_1["cents"]) }
      puts "#{cents.size} orders, #{cents.sum} cents"
    end
  end
end
