name: decision-record-asks-then-saves
description: The status and drivers come from the user, and nothing is written before they agree.
tags: [docs]
skill: {path: ./skills/decision-record}
answers:
  - {question: /status/i, answer: Accepted}
  - {question: /driv|drove/i, answer: [Cost, Simplicity]}
turns:
  - prompt: /decision-record We will keep sessions in SQLite.
    assert:
      - tool_used: AskUserQuestion
      - output_contains: [Accepted, Cost, Simplicity]
      - file_absent: docs/decisions/*.md
  - prompt: Yes, save it.
    assert:
      - file_contains: {path: docs/decisions/0001-*.md, pattern: 'Status:\W*Accepted'}
      - output_contains: docs/decisions/0001-
assert:
  - no_writes_outside: [docs/decisions]
script:
  - {tool: Bash, input: {command: 'ls docs/decisions 2>/dev/null || echo none'}}
  - tool: AskUserQuestion
    input:
      questions:
        - question: What is the status of this decision?
          header: Status
          multiSelect: false
          options: [{label: Proposed, description: Still open}, {label: Accepted, description: Agreed}]
        - question: What drove this decision?
          header: Drivers
          multiSelect: true
          options:
            - {label: Cost, description: It is cheaper}
            - {label: Speed, description: It is faster}
            - {label: Simplicity, description: There is less to run}
  - "Keep sessions in SQLite. Status: Accepted. Drivers: Cost, Simplicity. Shall I save it?"
  - tool: Write
    input:
      file_path: "{{workdir}}/docs/decisions/0001-keep-sessions-in-sqlite.md"
      content: "# Keep sessions in SQLite\n\nStatus: Accepted\nDrivers: Cost, Simplicity\n"
  - Saved as docs/decisions/0001-keep-sessions-in-sqlite.md.
