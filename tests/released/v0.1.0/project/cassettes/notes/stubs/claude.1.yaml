# Recorded by skillprobe. Do not edit: `skillprobe run --mode refresh` records it again when needed.
cassette_version: 1
scenario: stubs
source: scenarios/stubs.yaml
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
  the prompt: 080c2f5445b4bb4a
  the stub command `gh`: on PATH
  the stub tool `mcp__tracker__create_ticket`: 02422dfb13b2c048
  answer 1 of the stub `gh`: d3662a8813c5c5f8
  answer 1 of the stub `mcp__tracker__create_ticket`: 4a4f5f0870629fb2
  the description of notes: 187323e33634e4e1
  the SKILL.md of notes: e1d596a21cb7649c
skill_files: 1205c2ca8a504605
calls:
- heard:
  - kind: text
    text: |-
      <command-message>notes</command-message>
      <command-name>/notes</command-name>
      <command-args>file issue 12</command-args>
  - kind: text
    text: |-
      Base directory for this skill: {{@home}}/.claude/skills/notes

      Write the note to notes.md.


      ARGUMENTS: file issue 12
  - kind: text
    id: mcp-tools
    text: mcp__tracker__create_ticket
  reply:
  - tool: Bash
    id: toolu_standin00026
    input:
      command: gh issue view 12
  tokens: [100, 20]
- heard:
  - kind: result
    id: toolu_standin00026
    text: Crash on start
  reply:
  - tool: ToolSearch
    id: toolu_standin00028
    input:
      query: select:mcp__tracker__create_ticket
  tokens: [100, 20]
- heard:
  - kind: result
    id: toolu_standin00028
    text: '[tool_reference 4a5e5eac0de7d189]'
  - kind: text
    text: Tool loaded.
  - kind: text
    id: mcp-tools
    text: mcp__tracker__create_ticket 8e03f48e339b4e87
  reply:
  - tool: mcp__tracker__create_ticket
    id: toolu_standin00030
    input:
      title: Crash on start
  tokens: [100, 20]
- heard:
  - kind: result
    id: toolu_standin00030
    text: 'Filed T-7: Crash on start'
  - kind: text
    id: mcp-tools
    text: mcp__tracker__create_ticket 8e03f48e339b4e87
  reply:
  - text: Filed T-7.
  tokens: [100, 20]
# end of cassette
