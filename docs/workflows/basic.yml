# Runs every test in the repository, in any format, for the skills that changed.
name: Skills

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  skills:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: OWNER/skillprobe/ci/action@main
        with:
          api-key: ${{ secrets.ANTHROPIC_API_KEY }}
          paths: .
          max-evals-per-skill: 1000
          budget: 10
