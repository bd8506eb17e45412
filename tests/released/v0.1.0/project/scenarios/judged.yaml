skill: skills/notes
kind: trap
prompt: /notes thank me
assert:
  - judge: [It is polite, It lists milk]
