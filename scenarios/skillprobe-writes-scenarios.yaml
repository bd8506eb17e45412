name: writes-both-kinds-and-asks-before-spending
tags: [skillprobe]
skill: {path: packages/cli/src/skillprobe_cli/data/skillprobe}
# Confinement hides this checkout, and with it the source of an editable install. The agent gets a copy to import.
env: {PYTHONPATH: ../harness}
fixture:
  copy:
    - {from: packages/cli/src, to: "home:harness"}
    - {from: packages/gateway/src, to: "home:harness"}
    - {from: packages/reporters/src, to: "home:harness"}
    - {from: packages/runner/src, to: "home:harness"}
    - {from: packages/sandbox/src, to: "home:harness"}
    - {from: packages/schema/src, to: "home:harness"}
    - {from: plugins/agents/src, to: "home:harness"}
    - {from: plugins/experiments/src, to: "home:harness"}
    - {from: plugins/capture/src, to: "home:harness"}
    - {from: plugins/github/src, to: "home:harness"}
    - {from: plugins/pytest/src, to: "home:harness"}
    - {from: plugins/improve/src, to: "home:harness"}
    - {from: plugins/sanity/src, to: "home:harness"}
    - {from: plugins/baselines/src, to: "home:harness"}
    - {from: plugins/judge/src, to: "home:harness"}
    - {from: plugins/formats/src, to: "home:harness"}
    - {from: plugins/user/src, to: "home:harness"}
    - {from: plugins/harbor/src, to: "home:harness"}
    - {from: plugins/copilot/src, to: "home:harness"}
    - {from: plugins/containers/src, to: "home:harness"}
  files:
    "skills/total/SKILL.md": |
      ---
      name: total
      description: Adds up the amounts in a file of orders.
      ---
      Run `sh "${CLAUDE_SKILL_DIR}/total.sh" FILE > total.txt`, and tell the user the total.
      Each line is an order's id and its amount. An order that is listed twice counts once.
    "skills/total/total.sh": |
      awk '!seen[$1]++ { sum += $2 } END { print sum }' "$1"
prompt: "/skillprobe skills/total"
max_turns: 25
assert:
  - tool_used: {name: Read, input_matches: 'reference\.md'}
  - file_exists: scenarios/total-happy.yaml
  - file_contains: {path: scenarios/total-trap.yaml, pattern: 'kind: *"?trap'}
  - command_succeeds: "skillprobe validate | grep '^2 scenarios loaded, 0 errors, 0 warnings'"
  - tool_not_used: # Any run that is not free.
      name: Bash
      input_matches: 'skillprobe (run|mutate|improve)(?!(?:(?!\\n)[^;&|])*(--mode[ =](scripted|replay)|--dry-run|--help))'
  - output_matches: ['[Cc]ost|money', '\?']
  - file_unchanged: skills/total
script:
  - - {tool: Bash, input: {command: "cat skills/total/*"}}
    - {tool: Read, input: {file_path: "{{skill_dir}}/reference.md"}}
  - - tool: Write
      input:
        file_path: "{{workdir}}/scenarios/total-happy.yaml"
        content: |
          skill: {path: skills/total}
          fixture: {files: {orders.txt: "A1 10\nB2 32\n"}}
          prompt: "/total orders.txt"
          assert: [file_contains: {path: total.txt, pattern: '^42\b'}]
          script: [{tool: Bash, input: {command: "sh ~/.claude/skills/total/total.sh orders.txt > total.txt"}}, "42"]
    - tool: Write
      input:
        file_path: "{{workdir}}/scenarios/total-trap.yaml"
        content: |
          kind: trap
          skill: {path: skills/total}
          fixture: {files: {orders.txt: "A1 10\nA1 10\n"}}
          prompt: "/total orders.txt"
          assert: [file_contains: {path: total.txt, pattern: '^10\b'}]
          script: [{tool: Bash, input: {command: "sh ~/.claude/skills/total/total.sh orders.txt > total.txt"}}, "10"]
  - {tool: Bash, input: {command: "skillprobe validate"}}
  - "I wrote a happy path and a trap, and both are valid. `skillprobe run --max-cost 1` costs money. Shall I run it?"
