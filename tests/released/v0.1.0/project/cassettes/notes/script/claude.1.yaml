# Recorded by skillprobe. Do not edit: `skillprobe run --mode refresh` records it again when needed.
cassette_version: 1
scenario: script
source: scenarios/script.yaml
agent: claude
agent_version: 2.1.358
model: claude-opus-5-6
endpoint: custom
credential_kind: ANTHROPIC_API_KEY
recorded_at: '2026-12-25T19:14:41+00:00'
usage:
  input_tokens: 200
  output_tokens: 40
  cache_read_tokens: 0
  cache_write_tokens: 0
  cost_usd: 0.0016
inputs:
  the model: the agent's own
  the prompt: cd527b9bdcf37c1c
  the fixture's `git`: b5bea41b6c623f7c
  the fixture's `setup`: f01d5304f399379e
  '`env`': b4a6c1ac44a4258c
  '`tools.deny`': a10f9f6729edb861
  the fixture file ws:notes.md: b9d1f6402d74f2f0
  the description of notes: 187323e33634e4e1
  the SKILL.md of notes: e1d596a21cb7649c
skill_files: 1205c2ca8a504605
calls:
- heard:
  - kind: text
    text: |-
      <command-message>notes</command-message>
      <command-name>/notes</command-name>
      <command-args>count them</command-args>
  - kind: text
    text: |-
      Base directory for this skill: {{@home}}/.claude/skills/notes

      Write the note to notes.md.


      ARGUMENTS: count them
  reply:
  - tool: Bash
    id: toolu_standin00023
    input:
      command: '{{@home}}/.claude/skills/notes/scripts/count.sh notes.md | tee count.txt'
  tokens: [100, 20]
- heard:
  - kind: result
    id: toolu_standin00023
    text: 3 notes in {{@workdir}}
  reply:
  - text: There are 3 notes.
  tokens: [100, 20]
# end of cassette
