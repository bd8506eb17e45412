skill: skills/notes
prompt: /notes show the token
pass_env: [LIST_TOKEN]
assert: [{file_exists: same}]
