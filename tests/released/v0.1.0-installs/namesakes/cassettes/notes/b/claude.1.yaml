# Recorded by skillprobe. Do not edit: `skillprobe run --mode refresh` records it again when needed.
cassette_version: 1
scenario: b
source: b/notes/tests/b.yaml
agent: claude
agent_version: 2.1.358
model: claude-opus-5-6
endpoint: custom
credential_kind: ANTHROPIC_API_KEY
recorded_at: '2026-12-25T20:08:42+00:00'
usage:
  input_tokens: 300
  output_tokens: 60
  cache_read_tokens: 0
  cache_write_tokens: 0
  cost_usd: 0.0024
inputs:
  the model: the agent's own
  the prompt: cdbca2a1e5e496bb
  the description of notes: 8f683e25c54017ae
  the SKILL.md of notes: 608b4991c55b0c64
skill_files: 1775d1625a096057
calls:
- heard:
  - kind: text
    text: go
  reply:
  - tool: Skill
    id: toolu_standin00040
    input:
      skill: notes
  tokens: [100, 20]
- heard:
  - kind: result
    id: toolu_standin00040
    text: 'Launching skill: notes'
  - kind: text
    text: |-
      Base directory for this skill: {{@home}}/.claude/skills/notes

      Do notes.
  reply:
  - tool: Bash
    id: toolu_standin00046
    input:
      command: cd {{@home}}/.claude/skills/notes; pwd; find . -type f | sort
  tokens: [100, 20]
- heard:
  - kind: result
    id: toolu_standin00046
    text: |-
      {{@home}}/.claude/skills/notes
      ./SKILL.md
      Shell cwd was reset to {{@workdir}}
  reply:
  - text: ok
  tokens: [100, 20]
# end of cassette
