# The Action on this repository's scenarios. The replies are scripted, so it needs no key.
name: Skills

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  scenarios:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: ./ci/action
        with:
          paths: scenarios
          mode: scripted
          changed-only: false
          pass-threshold: 1
