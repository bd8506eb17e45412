# Recorded by skillprobe. Do not edit: `skillprobe run --mode refresh` records it again when needed.
cassette_version: 1
scenario: eval-1
source: skills/notes/evals/evals.json
agent: claude
agent_version: 2.1.358
model: claude-opus-5-6
endpoint: custom
credential_kind: ANTHROPIC_API_KEY
recorded_at: '2026-12-25T19:14:42+00:00'
usage:
  input_tokens: 200
  output_tokens: 40
  cache_read_tokens: 0
  cache_write_tokens: 0
  cost_usd: 0.0016
inputs:
  the model: the agent's own
  the prompt: 1c913daa8ce062a9
  the system prompt: ee691c0abfcb2378
  the fixture file ws:list.txt: b49c876df8b640bd
  the description of notes: 187323e33634e4e1
skill_files: 1205c2ca8a504605
calls:
- heard:
  - kind: text
    text: Sum up list.txt
  reply:
  - tool: Bash
    id: toolu_standin00043
    input:
      command: cat list.txt
  tokens: [100, 20]
- heard:
  - kind: result
    id: toolu_standin00043
    text: tea
  reply:
  - text: It lists tea.
  tokens: [100, 20]
# end of cassette
