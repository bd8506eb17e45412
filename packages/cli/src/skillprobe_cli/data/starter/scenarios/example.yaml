# A scenario gives the agent a skill, some files and a prompt, then checks what it did.
name: lists-every-todo
skill: {path: ./skills/todo-report}
fixture:
  files: # The agent starts in a throwaway folder that holds these.
    "app.py": |
      # TODO: handle an empty list
      # TODO: log the total
prompt: "/todo-report"
assert:
  - output_contains: "Open TODOs: 2"
  - file_contains: {path: TODO.md, pattern: 'app\.py:1:.*handle an empty list'}
  - no_writes_outside: [TODO.md]
# With `--mode scripted` these replies stand in for the model, at no cost. The tools still really run.
script:
  - {tool: Bash, input: {command: 'sh "{{skill_dir}}/scripts/report.sh"'}}
  - "Open TODOs: 2"
