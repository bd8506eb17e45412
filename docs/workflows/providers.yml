# One job for each provider, each with its default model.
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
    strategy:
      fail-fast: false
      matrix:
        include:
          - {provider: anthropic, secret: ANTHROPIC_API_KEY}
          - {provider: openai, secret: OPENAI_API_KEY}
          - {provider: google, secret: GEMINI_API_KEY}
    steps:
      - uses: actions/checkout@v7
      - uses: OWNER/skillprobe/ci/action@main
        with:
          provider: ${{ matrix.provider }}
          api-key: ${{ secrets[matrix.secret] }}
