- question: How long does a refund take?
  context: Orders ship in two days. A refund takes five working days.
  split: val
  checks:
    - {scorer: any, expect: [{scorer: contains, expect: five}, {scorer: contains, expect: "5"}]}
    - {scorer: contains, expect: two, not: true}
    - {scorer: max_tokens, expect: 40}
