# Recorded by skillprobe. Do not edit: `skillprobe run --mode refresh` records it again when needed.
cassette_version: 1
scenario: plugin
source: scenarios/plugin.yaml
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
  the prompt: a2c5b257027e1222
  the description of tidy: 32f04b4a6f85e337
  the SKILL.md of tidy: cdf42297412bc64d
  the plugin file .claude-plugin/plugin.json: f2e3dfb3ab93be38
  the plugin file agents/editor.md: 8ae41f3d7accce8c
skill_files: 1fc0b25322adf1f2
calls:
- heard:
  - kind: text
    text: |-
      <command-message>kit:tidy</command-message>
      <command-name>/kit:tidy</command-name>
      <command-args>this up</command-args>
  - kind: text
    text: |-
      Base directory for this skill: {{@home}}/.claude/plugins-under-test/kit/skills/tidy

      Tidy the text.


      ARGUMENTS: this up
  reply:
  - text: Tidied.
  tokens: [100, 20]
# end of cassette
