plugin: kit
prompt: /kit:tidy this up
assert: [skill_used, {output_contains: Tidied}]
