# Recorded by skillprobe. Do not edit: `skillprobe run --mode refresh` records it again when needed.
cassette_version: 1
source: skills/greeter/tests/evening.yml
answers:
- grader: the trial's own
  recorded_at: '2026-12-25T19:14:42Z'
  instructions: cdf19a4b055beaec
  evidence:
    the agent's final response: Good day.
  answer:
    verdicts:
    - criterion: 1
      evidence: quote 1
      verdict: pass
  usage:
    input_tokens: 100
    output_tokens: 20
    cache_read_tokens: 0
    cache_write_tokens: 0
    cost_usd: 0.0004
# end of cassette
