skill: skills/notes
prompt: /notes sync them
assert: [{output_contains: Synced}, {file_exists: synced}]
