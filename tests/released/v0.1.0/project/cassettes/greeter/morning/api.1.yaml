# Recorded by skillprobe. Do not edit: `skillprobe run --mode refresh` records it again when needed.
cassette_version: 1
scenario: morning
source: skills/greeter/tests/morning.yml
agent: api
model: claude-sonnet-5-5
endpoint: custom
credential_kind: ANTHROPIC_API_KEY
recorded_at: '2026-12-25T19:14:42+00:00'
usage:
  input_tokens: 100
  output_tokens: 20
  cache_read_tokens: 0
  cache_write_tokens: 0
  cost_usd: 0.0004
inputs:
  the model: the agent's own
  the prompt: a2bb73dad3d44529
  the description of greeter: 0900b76cad3d8afe
  the SKILL.md of greeter: 1d487b2d1f8c61b5
  the provider: anthropic
skill_files: fd58cbd0ef39848c
calls:
- heard:
  - kind: text
    text: It is morning
  reply:
  - text: Good day.
  tokens: [100, 20]
# end of cassette
