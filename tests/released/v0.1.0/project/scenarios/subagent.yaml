skill: skills/notes
prompt: /notes delegate it
assert: [{tool_used: Agent}, {file_exists: helped.md}]
