# The unit tests and the scripted examples, on the systems that Linux can only simulate.
name: Platforms

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  platforms:
    runs-on: ${{ matrix.system }}
    timeout-minutes: 20
    strategy:
      fail-fast: false
      matrix:
        system: [macos-latest, windows-latest]
        session: [unit, probe]
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: python -m pip install --quiet --constraint ci/constraints.txt nox
      - if: matrix.session == 'unit'
        run: nox -s unit
      - if: matrix.session == 'probe'
        run: nox -s probe
