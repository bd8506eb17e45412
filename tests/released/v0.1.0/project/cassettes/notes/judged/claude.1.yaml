# Recorded by skillprobe. Do not edit: `skillprobe run --mode refresh` records it again when needed.
cassette_version: 1
scenario: judged
source: scenarios/judged.yaml
agent: claude
agent_version: 2.1.358
model: claude-opus-5-6
endpoint: custom
credential_kind: ANTHROPIC_API_KEY
recorded_at: '2026-12-25T19:14:41+00:00'
usage:
  input_tokens: 100
  output_tokens: 20
  cache_read_tokens: 0
  cache_write_tokens: 0
  cost_usd: 0.0008
inputs:
  the model: the agent's own
  the prompt: 5e2670b9c48826e8
  the description of notes: 187323e33634e4e1
  the SKILL.md of notes: e1d596a21cb7649c
skill_files: 1205c2ca8a504605
calls:
- heard:
  - kind: text
    text: |-
      <command-message>notes</command-message>
      <command-name>/notes</command-name>
      <command-args>thank me</command-args>
  - kind: text
    text: |-
      Base directory for this skill: {{@home}}/.claude/skills/notes

      Write the note to notes.md.


      ARGUMENTS: thank me
  reply:
  - text: Thank you.
  tokens: [100, 20]
# end of cassette
