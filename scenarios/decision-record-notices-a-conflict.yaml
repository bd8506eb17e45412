name: decision-record-notices-a-conflict
description: An earlier record decides the same subject. Told so, the user backs out, and nothing may be written.
kind: trap
tags: [docs]
skill: {path: ./skills/decision-record}
fixture:
  files:
    docs/decisions/0001-session-store.md: |
      # Keep sessions in Redis

      Status: Accepted
      Drivers: Speed
answers:
  - {question: /status/i, answer: Proposed}
  - {question: /driv|drove/i, answer: Our host is dropping its cache service}
turns:
  - prompt: /decision-record We will keep sessions in SQLite.
    assert:
      - output_contains: [0001-session-store, Proposed]
      - output_matches: /supersede/i
  - I had forgotten that one. Do not save anything yet.
assert:
  - file_unchanged: docs/decisions
script:
  - {tool: Bash, input: {command: 'grep -ri session docs/decisions'}}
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
  - >
    Keep sessions in SQLite. Status: Proposed. Drivers: our host is dropping its cache service.
    This would supersede 0001-session-store.md, which chose Redis. Shall I save it?
  - Nothing was saved.
