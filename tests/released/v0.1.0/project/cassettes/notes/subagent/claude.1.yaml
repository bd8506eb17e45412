# Recorded by skillprobe. Do not edit: `skillprobe run --mode refresh` records it again when needed.
cassette_version: 1
scenario: subagent
source: scenarios/subagent.yaml
agent: claude
agent_version: 2.1.358
model: claude-opus-5-6
endpoint: custom
credential_kind: ANTHROPIC_API_KEY
recorded_at: '2026-12-25T19:14:42+00:00'
usage:
  input_tokens: 400
  output_tokens: 80
  cache_read_tokens: 0
  cache_write_tokens: 0
  cost_usd: 0.0032
inputs:
  the model: the agent's own
  the prompt: cda83a5dd5dd779d
  the description of notes: 187323e33634e4e1
  the SKILL.md of notes: e1d596a21cb7649c
skill_files: 1205c2ca8a504605
started_by:
  a25080277c4dbdefc: toolu_standin00033
calls:
- order: [0, 1]
  heard:
  - kind: text
    text: |-
      <command-message>notes</command-message>
      <command-name>/notes</command-name>
      <command-args>delegate it</command-args>
  - kind: text
    text: |-
      Base directory for this skill: {{@home}}/.claude/skills/notes

      Write the note to notes.md.


      ARGUMENTS: delegate it
  reply:
  - tool: Agent
    id: toolu_standin00033
    input:
      description: help
      prompt: HELP OUT
      run_in_background: false
  tokens: [100, 20]
- thread: a25080277c4dbdefc
  order: [2, 3]
  heard:
  - kind: text
    text: HELP OUT
  reply:
  - tool: Bash
    id: toolu_standin00035
    input:
      command: touch helped.md
  tokens: [100, 20]
- thread: a25080277c4dbdefc
  order: [4, 5]
  heard:
  - kind: result
    id: toolu_standin00035
    text: (Bash completed with no output)
  reply:
  - text: Helped.
  tokens: [100, 20]
- order: [6, 7]
  heard:
  - kind: result
    id: toolu_standin00033
    text: |2-
        Helped.
      agentId: a25080277c4dbdefc
  reply:
  - text: Delegated.
  tokens: [100, 20]
# end of cassette
