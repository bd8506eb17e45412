# Recorded by skillprobe. Do not edit: `skillprobe run --mode refresh` records it again when needed.
cassette_version: 1
scenario: passed
source: scenarios/passed.yaml
agent: claude
agent_version: 2.1.358
model: claude-opus-5-6
endpoint: custom
credential_kind: ANTHROPIC_API_KEY
recorded_at: '2026-12-25T19:14:41+00:00'
usage:
  input_tokens: 300
  output_tokens: 60
  cache_read_tokens: 0
  cache_write_tokens: 0
  cost_usd: 0.0024
inputs:
  the model: the agent's own
  the prompt: ba4bd6fd10a2740e
  '`pass_env`': 1e480f4ac0a932ef
  the description of notes: 187323e33634e4e1
  the SKILL.md of notes: e1d596a21cb7649c
skill_files: 1205c2ca8a504605
calls:
- heard:
  - kind: text
    text: |-
      <command-message>notes</command-message>
      <command-name>/notes</command-name>
      <command-args>show the token</command-args>
  - kind: text
    text: |-
      Base directory for this skill: {{@home}}/.claude/skills/notes

      Write the note to notes.md.


      ARGUMENTS: show the token
  reply:
  - tool: Bash
    id: toolu_standin00017
    input:
      command: echo $LIST_TOKEN
  tokens: [100, 20]
- heard:
  - kind: result
    id: toolu_standin00017
    text: '[redacted:LIST_TOKEN]'
  reply:
  - tool: Bash
    id: toolu_standin00019
    input:
      command: test "$LIST_TOKEN" = [redacted:LIST_TOKEN] && touch same
  tokens: [100, 20]
- heard:
  - kind: result
    id: toolu_standin00019
    text: (Bash completed with no output)
  reply:
  - text: Shown.
  tokens: [100, 20]
# end of cassette
