# Recorded by skillprobe. Do not edit: `skillprobe run --mode refresh` records it again when needed.
cassette_version: 1
source: skills/notes/evals/evals.json
answers:
- grader: the trial's own
  recorded_at: '2026-12-25T19:14:42Z'
  instructions: fee18545450cea1a
  evidence:
    the user's prompt: Sum up list.txt
    the transcript: |-
      [user]
      Sum up list.txt

      [tool call] Bash {"command":"cat list.txt"}
      [result]
      tea

      [assistant]
      It lists tea.
    the agent's final response: It lists tea.
    the files that the agent changed: '[none]'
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
    cost_usd: 0.0008
# end of cassette
