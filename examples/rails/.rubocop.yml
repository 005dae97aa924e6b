AllCops:
  NewCops: enable
  SuggestExtensions: false
  TargetRubyVersion: 3.0
  Exclude:
    - db/schema.rb

Layout/LineLength:
  Max: 100

Metrics/MethodLength:
  Exclude:
    - db/migrate/*

# The initializer's comment heads its file, not its module.
Style/Documentation:
  Exclude:
    - config/initializers/*

Style/StringLiterals:
  EnforcedStyle: double_quotes
