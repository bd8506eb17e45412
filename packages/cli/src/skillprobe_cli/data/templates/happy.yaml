# A starting point: it shows only that the skill loads and the agent answers.
# Give it a real request, the files that the request needs, and checks of the result.
name: $name-happy
skill: $skill
fixture:
  files:$files
prompt: "$opening Say in one sentence what you would do first."
assert:
  - skill_used
  - output_matches: '\S' # Replace this with what a right answer must hold.
  # - file_contains: {path: result.md, pattern: "Total: 3"}
  - no_writes_outside: ["ws:"]
# With `--mode scripted` these replies stand in for the model, at no cost. The tools still really run.
script:$loading
  - "I would follow the skill's first step."
