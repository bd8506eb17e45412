kind: trap
prompt: go
assert: [skill_used, {output_contains: ok}]
