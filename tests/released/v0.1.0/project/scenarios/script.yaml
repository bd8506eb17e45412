skill: skills/notes
prompt: /notes count them
fixture:
  files: {notes.md: "milk\neggs\n"}
  git: true
  setup: [echo tea >> notes.md]
env: {LIST: home}
tools: {deny: [WebFetch]}
assert:
  - output_contains: 3 notes
  - file_contains: {path: count.txt, pattern: ^3}
  - command_succeeds: test -s count.txt
  - no_writes_outside: [count.txt]
