# Recorded by skillprobe. Do not edit: `skillprobe run --mode refresh` records it again when needed.
cassette_version: 1
source: scenarios/judged.yaml
answers:
- grader: the trial's own
  recorded_at: '2026-12-25T19:14:41Z'
  instructions: 4fee0acf066ae954
  evidence:
    the user's prompt: /notes thank me
    the agent's final response: Thank you.
  answer:
    verdicts:
    - criterion: 1
      evidence: quote 1
      verdict: pass
    - criterion: 2
      evidence: quote 2
      verdict: fail
  usage:
    input_tokens: 100
    output_tokens: 20
    cache_read_tokens: 0
    cache_write_tokens: 0
    cost_usd: 0.0008
# end of cassette
