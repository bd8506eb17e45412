kind: trap
prompt: go
assert: [{output_contains: ok}]
plugin: k