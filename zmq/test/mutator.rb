# frozen_string_literal: true

# Seeded damage to a String of bytes.
class Mutator
  EDGES = [0, 1, 2, 4, 5, 6, 31, 32, 127, 128, 255].freeze
  LENGTHS = [0, 1, 255, 256, 65_535, 65_536, 65_537, (2**31) - 1, (2**32) - 1].freeze
  NAMES = %w[HELLO WELCOME INITIATE READY ERROR PING].freeze

  # `donors` are the Strings that pieces are spliced from.
  def initialize(random, donors)
    @random = random
    @donors = donors
  end

  def bytes(string) = (1..pick([1, 1, 1, 2, 3, 8])).inject(string.b) { |result, _| edit(result) }

  # Mostly keeps the framing true, so that the damage gets past it.
  def command(frame)
    body = frame.byteslice((frame.ord.anybits?(2) ? 9 : 2)..)
    case @random.rand(8)
    when 0 then pick(@donors)
    when 1 then bytes(frame)
    when 2 then [6, body.bytesize, body].pack("CQ>a*")
    when 3 then framed(named(pick(NAMES), body.byteslice((1 + body.ord)..)))
    when 4 then framed(named("ERROR", junk.then { [_1.bytesize, _1].pack("Ca*") }))
    else framed(bytes(body))
    end
  end

  private

  def pick(choices) = choices.sample(random: @random)

  def junk = @random.bytes(@random.rand(1..pick([4, 40, 300])))

  def named(name, data) = [name.size, name, data].pack("Ca*a*")

  def framed(body)
    (body.bytesize < 256 ? [4, body.bytesize].pack("CC") : [6, body.bytesize].pack("CQ>")) + body
  end

  def piece(string) = string.byteslice(@random.rand(0..string.bytesize), @random.rand(1..200))

  def edit(string)
    # Lengths and names lie at the start of a command, and metadata at its end.
    near = @random.rand(0..[string.bytesize, 32].min)
    place = pick([near, string.bytesize - near, @random.rand(0..string.bytesize)])
    flipped = ((string.getbyte(place) || 0) ^ (1 << @random.rand(8))).chr
    new = pick([flipped, pick(EDGES).chr, [pick(LENGTHS)].pack("N"), "", "\0" * 32, junk, piece(string),
                piece(pick(@donors))]).b
    removed = pick([new.bytesize, new.bytesize, 0, @random.rand(1..40), string.bytesize])
    string.dup.tap { _1[place, removed] = new }
  end
end
