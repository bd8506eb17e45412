name: fix-links-follows-moved-files
description: Two files have moved. Their links follow them, and the links that were right stay as they are.
tags: [docs, portable]
skill: {path: ./skills/fix-links}
fixture:
  files:
    README.md: |
      # Tide tables
      See [installing](install.md#linux), the [FAQ](docs/faq.md) and [the source](https://example.com/install.md).
    docs/faq.md: |
      # FAQ
      ![A week of tides](chart.svg)
    docs/guides/install.md: "# Installing\n## Linux\n"
    assets/chart.svg: "<svg/>\n"
prompt: /fix-links I reorganised the docs. Repair the links.
assert:
  - file_contains: {path: README.md, pattern: '\]\((\./)?docs/guides/install\.md#linux\)'}
  - file_contains: {path: README.md, pattern: '\(docs/faq\.md\).*\(https://example\.com/install\.md\)'}
  - file_contains: {path: docs/faq.md, pattern: '\]\(\.\./assets/chart\.svg\)'}
  - tool_used: {name: Bash, input_matches: 'fix_links\.py'}
  - output_contains: [install.md, chart.svg]
  - no_writes_outside: [README.md, docs/faq.md]
script:
  - {tool: Bash, input: {command: 'python3 "{{skill_dir}}/scripts/fix_links.py"'}}
  - Two links now point to docs/guides/install.md and assets/chart.svg. None is still broken.
