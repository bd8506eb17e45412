# Pull requests replay cassettes/ with no key. A nightly run asks the real model.
name: Skills

on:
  pull_request:
  schedule:
    - cron: "17 3 * * *"

permissions:
  contents: read

jobs:
  replay:
    runs-on: ubuntu-latest
    if: github.event_name == 'pull_request'
    steps:
      - uses: actions/checkout@v7
      - uses: OWNER/skillprobe/ci/action@main
        with:
          paths: .
          max-evals-per-skill: 1000
          mode: replay
          pass-threshold: 1

  live:
    runs-on: ubuntu-latest
    if: github.event_name == 'schedule'
    steps:
      - uses: actions/checkout@v7
      - uses: OWNER/skillprobe/ci/action@main
        with:
          api-key: ${{ secrets.ANTHROPIC_API_KEY }}
          paths: .
          max-evals-per-skill: 1000
          changed-only: false
          repeat: auto
          pass-threshold: 1
          budget: 10
