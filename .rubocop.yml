AllCops:
  TargetRubyVersion: 3.1
  NewCops: enable
  SuggestExtensions: false
  Exclude:
    - "target/**/*"
    - "vendor/**/*"

Layout/LineLength:
  Max: 110

Style/StringLiterals:
  EnforcedStyle: double_quotes

# A test is a flat list of steps and assertions, and reads best in one piece.
Metrics:
  Exclude:
    - "ruby/test/**/*"
    - "zmq/test/**/*"

Style/Documentation:
  Exclude:
    - "ruby/test/**/*"
    - "zmq/test/**/*"
