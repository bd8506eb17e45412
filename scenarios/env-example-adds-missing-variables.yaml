name: env-example-adds-missing-variables
description: The code reads two variables that .env.example lacks. They are added, and its own lines are kept.
tags: [config, portable]
skill: {path: ./skills/env-example}
fixture:
  files:
    .env.example: |
      # Where the data lives
      DATABASE_URL=sqlite:///dev.db
    app.py: |
      import os

      database = os.environ["DATABASE_URL"]
      port = int(os.getenv("PORT", "8000"))
    web/mail.js: |
      export const host = process.env.SMTP_HOST;
prompt: /env-example Bring it up to date.
assert:
  - file_contains: {path: .env.example, pattern: '^# Where the data lives\nDATABASE_URL=sqlite:///dev\.db\n'}
  - file_contains: {path: .env.example, pattern: '/^PORT=8000$/m'}
  - file_contains: {path: .env.example, pattern: '/^SMTP_HOST=/m'}
  - file_not_contains: {path: .env.example, pattern: '/DATABASE_URL=.*DATABASE_URL=/s'}
  - output_contains: [PORT, SMTP_HOST]
  - no_writes_outside: [.env.example]
script:
  - {tool: Bash, input: {command: 'python3 "{{skill_dir}}/scripts/sync_env.py"'}}
  - I added PORT and SMTP_HOST to .env.example.
