# Recorded by skillprobe. Do not edit: `skillprobe run --mode refresh` records it again when needed.
cassette_version: 1
scenario: a
source: scenarios/a.yaml
agent: claude
agent_version: 2.1.358
model: claude-opus-5-6
endpoint: custom
credential_kind: ANTHROPIC_API_KEY
recorded_at: '2026-12-25T20:08:36+00:00'
usage:
  input_tokens: 300
  output_tokens: 60
  cache_read_tokens: 0
  cache_write_tokens: 0
  cost_usd: 0.0024
inputs:
  the model: the agent's own
  the prompt: cdbca2a1e5e496bb
  the plugin file .claude-plugin/plugin.json: 4b6e1f074acf41aa
  the plugin file x/notes/SKILL.md: 5ea12b32baf16be7
skill_files: 4f53cda18c2baa0c
calls:
- heard:
  - kind: text
    text: go
  reply:
  - tool: Skill
    id: toolu_standin00035
    input:
      skill: notes
  tokens: [100, 20]
- heard:
  - kind: result
    id: toolu_standin00035
    text: 'Launching skill: notes'
  - kind: text
    text: |-
      Base directory for this skill: {{@home}}/.claude/plugins-under-test/k/x/notes

      Do notes.
  reply:
  - tool: Bash
    id: toolu_standin00037
    input:
      command: cd {{@home}}/.claude/plugins-under-test/k/x/notes; pwd; find . -type f | sort
  tokens: [100, 20]
- heard:
  - kind: result
    id: toolu_standin00037
    text: |-
      {{@home}}/.claude/plugins-under-test/k/x/notes
      ./SKILL.md
      Shell cwd was reset to {{@workdir}}
  reply:
  - text: ok
  tokens: [100, 20]
# end of cassette
