skill: skills/notes
answers:
  - {question: Which list, answer: Work}
  - {tool: Bash, input_matches: rm, allow: false}
turns:
  - prompt: /notes ask me first
    assert: [{tool_used: AskUserQuestion}, {file_absent: notes.md}]
  - prompt: Yes, save it.
    assert: [{file_contains: {path: notes.md, pattern: Work}}]
