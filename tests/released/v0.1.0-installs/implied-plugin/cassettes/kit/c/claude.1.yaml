# Recorded by skillprobe. Do not edit: `skillprobe run --mode refresh` records it again when needed.
cassette_version: 1
scenario: c
source: evals/c/case.yaml
agent: claude
agent_version: 2.1.358
model: claude-opus-5-6
endpoint: custom
credential_kind: ANTHROPIC_API_KEY
recorded_at: '2026-12-25T20:08:25+00:00'
usage:
  input_tokens: 300
  output_tokens: 60
  cache_read_tokens: 0
  cache_write_tokens: 0
  cost_usd: 0.0024
inputs:
  the model: the agent's own
  the prompt: cdbca2a1e5e496bb
  the fixture's `setup`: b8aca5fe63fdb38e
  '`tools.allow`': 8d011bbe6a94a977
  the fixture file home:.skillprobe-scaffold/s.sh: 7b7b76ff915ac269
  the description of b: 191c0dc5a72325f1
  the description of notes: 8f683e25c54017ae
  the SKILL.md of notes: 71a60dd3164ab320
  the plugin file .claude-plugin/plugin.json: e70ea8c024e97702
skill_files: 1a3935c77ea5468c
calls:
- heard:
  - kind: text
    text: go
  reply:
  - tool: Skill
    id: toolu_standin00025
    input:
      skill: notes
  tokens: [100, 20]
- heard:
  - kind: result
    id: toolu_standin00025
    text: 'Launching skill: notes'
  - kind: text
    text: |-
      Base directory for this skill: {{@home}}/.claude/plugins-under-test/plug/skills/notes

      x
      ---
      Do notes.
  reply:
  - tool: Bash
    id: toolu_standin00027
    input:
      command: cd {{@home}}/.claude/plugins-under-test/plug/skills/notes; pwd; find . -type f | sort
  tokens: [100, 20]
- heard:
  - kind: result
    id: toolu_standin00027
    text: |-
      {{@home}}/.claude/plugins-under-test/plug/skills/notes
      ./SKILL.md
      ./eval/k.md
      ./l
      ./lib/a
      Shell cwd was reset to {{@workdir}}
  reply:
  - text: ok
  tokens: [100, 20]
# end of cassette
