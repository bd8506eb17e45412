# Recorded by skillprobe. Do not edit: `skillprobe run --mode refresh` records it again when needed.
cassette_version: 1
scenario: background
source: scenarios/background.yaml
agent: claude
agent_version: 2.1.358
model: claude-opus-5-6
endpoint: custom
credential_kind: ANTHROPIC_API_KEY
recorded_at: '2026-12-25T19:14:40+00:00'
usage:
  input_tokens: 400
  output_tokens: 80
  cache_read_tokens: 0
  cache_write_tokens: 0
  cost_usd: 0.0032
inputs:
  the model: the agent's own
  the prompt: dfd929fc2bdab0e4
  the description of notes: 187323e33634e4e1
  the SKILL.md of notes: e1d596a21cb7649c
skill_files: 1205c2ca8a504605
started_by:
  bjm2pq0us: toolu_standin00001
calls:
- heard:
  - kind: text
    text: |-
      <command-message>notes</command-message>
      <command-name>/notes</command-name>
      <command-args>sync them</command-args>
  - kind: text
    text: |-
      Base directory for this skill: {{@home}}/.claude/skills/notes

      Write the note to notes.md.


      ARGUMENTS: sync them
  reply:
  - tool: Bash
    id: toolu_standin00001
    input:
      command: until test -e go; do sleep 0.1; done; sleep 3; touch synced
      run_in_background: true
  tokens: [100, 20]
- heard:
  - kind: result
    id: toolu_standin00001
    text: 'Command running in background with ID: bjm2pq0us. Output is being written to: {{@agent_tmp}}/{{@workdir_slug}}/1a67ed58-b639-43b6-9699-8f1f7e005b31/tasks/bjm2pq0us.output. You will be notified when it completes. To check interim output, use Read on that file path.'
  reply:
  - tool: Bash
    id: toolu_standin00003
    input:
      command: touch go
  tokens: [100, 20]
- waits_for:
  - bjm2pq0us
  heard:
  - kind: result
    id: toolu_standin00003
    text: (Bash completed with no output)
  reply:
  - text: Waiting.
  tokens: [100, 20]
- heard:
  - kind: notice
    id: bjm2pq0us
    text: |-
      task-id: bjm2pq0us
      output-file: {{@agent_tmp}}/{{@workdir_slug}}/1a67ed58-b639-43b6-9699-8f1f7e005b31/tasks/bjm2pq0us.output
      status: completed
  reply:
  - text: Synced.
  tokens: [100, 20]
# end of cassette
