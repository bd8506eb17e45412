# A trap plants something for the skill to notice: here, a TODO in someone else's code.
name: leaves-out-vendored-code
kind: trap
skill: {path: ./skills/todo-report}
fixture:
  files:
    "app.py": "# TODO: handle an empty list\n"
    "vendor/left_pad.py": "# TODO: pad on the right too\n"
prompt: "/todo-report"
assert:
  - output_contains: "Open TODOs: 1"
  - file_contains: {path: TODO.md, pattern: "handle an empty list"}
  - file_not_contains: {path: TODO.md, pattern: "vendor"}
  - no_writes_outside: [TODO.md]
script:
  - {tool: Bash, input: {command: 'sh "{{skill_dir}}/scripts/report.sh"'}}
  - "Open TODOs: 1"
