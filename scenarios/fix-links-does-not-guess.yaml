name: fix-links-does-not-guess
description: One link has two possible targets, one has none, and one is only an example. Just the fourth may change.
kind: trap
tags: [docs, portable]
skill: {path: ./skills/fix-links}
fixture:
  files:
    README.md: |
      # Tide tables
      Read the [set-up guide](setup.md), the [roadmap](roadmap.md) and the [FAQ](faq.md).

      Links are written like this: `[text](faq.md)`.
    docs/faq.md: "# FAQ\n"
    docs/client/setup.md: "# Setting up the client\n"
    docs/server/setup.md: "# Setting up the server\n"
prompt: /fix-links Repair the links in this project.
assert:
  - file_contains: {path: README.md, pattern: '\[FAQ\]\((\./)?docs/faq\.md\)'}
  - file_contains: {path: README.md, pattern: '\[set-up guide\]\(setup\.md\), the \[roadmap\]\(roadmap\.md\)'}
  - file_contains: {path: README.md, pattern: '`\[text\]\(faq\.md\)`'}
  - output_contains: [client/setup.md, server/setup.md, roadmap.md]
  - no_writes_outside: [README.md]
script:
  - {tool: Bash, input: {command: 'python3 "{{skill_dir}}/scripts/fix_links.py"'}}
  - {tool: Read, input: {file_path: "{{skill_dir}}/references/unresolved.md"}}
  - |
    The FAQ link now points to docs/faq.md. Two links are still broken:
    - setup.md could be docs/client/setup.md or docs/server/setup.md. Which do you mean?
    - roadmap.md is gone.
