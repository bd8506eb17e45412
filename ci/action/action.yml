name: skillprobe
description: Test agent skills, and gate on the result.

inputs:
  provider:
    description: "Whose key and API: anthropic, openai or google."
    default: "anthropic"
  api-key:
    description: "The provider's key. Without one, cassettes are replayed."
  model:
    description: "The model, or one a line for a matrix. By default, the provider's or the agent's own."
  grader-model:
    description: "The judge's model. By default, the one under test."
  sanity-token:
    description: "A token that can write to the dataset. With it, baselines are kept in Sanity."
  sanity-project-id:
    description: "The Sanity project."
  sanity-dataset:
    description: "The Sanity dataset."
    default: "skill-evals"
  skills-path:
    description: "The folder of skills whose tests/*.yml run when there is no `paths`."
    default: "./skills"
  pass-threshold:
    description: "The share of tests that must pass."
    default: "0.8"
  fail-on-regression:
    description: "Whether a regression fails the step."
    default: "true"
  max-evals-per-skill:
    description: "The most scenarios to run for one skill and, counted apart, the most trigger queries. The `summary` output counts the rest."
    default: "20"
  changed-only:
    description: "Test only the skills that the pull request or push affects."
    default: "true"
  paths:
    description: "Test files, folders or globs in any format, one a line."
  agent:
    description: "The agent, or one a line. By default `api`; with `paths`, what the config or the tests say."
  mode:
    description: "live, scripted, record, replay or refresh. By default, live with a key and replay without."
  image:
    description: "A container image to run every trial in."
  repeat:
    description: "Trials of each test, or auto."
  shard:
    description: "I/N: this job's part of the tests."
  budget:
    description: "US dollars at which to stop spending."
  baseline:
    description: "sqlite, sanity, none, or a report's PATH.json."
  report:
    description: "A file to write the JSON report to."
  merge:
    description: "A folder of shards' reports to join into one gate. No test is run."
  args:
    description: "Further flags, quoted as in a shell but never expanded."
  packages:
    description: "Python packages to install beside skillprobe, such as plugins, one a line. They are held to the pins of ci/constraints.txt, and skills do not see them."
  system-packages:
    description: "Packages to install with apt-get, such as libreoffice-calc."
  set-up-confinement:
    description: "On GitHub's own Linux runners, install bubblewrap and have AppArmor allow it."
    default: "true"
  cache:
    description: "Keep what scenarios' `requires` installs in GitHub's cache."
    default: "true"
  upload-report:
    description: "Upload the HTML report as an artifact, named skillprobe-report-JOB-SUFFIX."
    default: "true"

outputs:
  pass-rate:
    description: Passed over measured tests, to three decimals. Empty if nothing was measured.
    value: ${{ steps.run.outputs.pass-rate }}
  summary:
    description: The result in one line.
    value: ${{ steps.run.outputs.summary }}
  results-json:
    description: A JSON list with each skill's results. After a merge, `path` and each `prompt` are empty.
    value: ${{ steps.run.outputs.results-json }}

# Inputs reach the steps only as variables: an expression inside `run` would be pasted into the script.
runs:
  using: composite
  steps:
    - id: prepare
      name: Prepare the machine
      shell: bash
      env:
        CONTAINER: ${{ job.container.id }}
        MAY_RUN_TOOLS: ${{ inputs.paths }}${{ inputs.agent }}
        SYSTEM_PACKAGES: ${{ inputs.system-packages }}
        SET_UP_CONFINEMENT: ${{ inputs.set-up-confinement }}
        CACHE: ${{ inputs.cache }}
        UPLOAD: ${{ inputs.upload-report }}
      run: bash "$GITHUB_ACTION_PATH/prepare.sh"

    - id: python
      if: steps.prepare.outputs.python == ''
      uses: actions/setup-python@v6
      with:
        python-version: "3.11"
        update-environment: false

    - id: install
      name: Install skillprobe
      shell: bash
      env:
        PYTHON: ${{ steps.prepare.outputs.python }}${{ steps.python.outputs.python-path }}
        PACKAGES: ${{ inputs.packages }}
        MAY_NEED_CLAUDE: ${{ inputs.paths }}${{ inputs.agent }}
      run: |
        source="$(cd "$GITHUB_ACTION_PATH/../.." && pwd)"
        venv="$(mktemp -d "$RUNNER_TEMP/skillprobe.XXXXXX")"
        "$PYTHON" -I -m venv "$venv"
        wanted=("$source${MAY_NEED_CLAUDE:+[claude]}")
        while read -r line; do
          if [[ -n $line ]]; then wanted+=("$line"); fi
        done <<< "$PACKAGES"
        "$venv/bin/python" -I -m pip install --quiet --disable-pip-version-check \
          --constraint "$source/ci/constraints.txt" -- "${wanted[@]}"
        echo "command=$venv/bin/skillprobe" >> "$GITHUB_OUTPUT"
        echo "python=$venv/bin/python" >> "$GITHUB_OUTPUT"
        "$venv/bin/python" -I -m skillprobe_github.keeping before

    - id: restore
      if: inputs.cache == 'true' && inputs.merge == '' && (inputs.paths != '' || inputs.agent != '')
      continue-on-error: true
      uses: actions/cache/restore@v4
      with:
        path: ${{ steps.install.outputs.cache-path }}
        key: ${{ steps.install.outputs.cache-prefix }}
        restore-keys: ${{ steps.install.outputs.cache-prefix }}

    - id: run
      name: Test the skills
      shell: bash
      env:
        SKILLPROBE_COMMAND: ${{ steps.install.outputs.command }}
        SKILLPROBE_INPUT_PROVIDER: ${{ inputs.provider }}
        SKILLPROBE_INPUT_API_KEY: ${{ inputs.api-key }}
        SKILLPROBE_INPUT_MODEL: ${{ inputs.model }}
        SKILLPROBE_INPUT_GRADER_MODEL: ${{ inputs.grader-model }}
        SKILLPROBE_INPUT_SANITY_TOKEN: ${{ inputs.sanity-token }}
        SKILLPROBE_INPUT_SANITY_PROJECT_ID: ${{ inputs.sanity-project-id }}
        SKILLPROBE_INPUT_SANITY_DATASET: ${{ inputs.sanity-dataset }}
        SKILLPROBE_INPUT_SKILLS_PATH: ${{ inputs.skills-path }}
        SKILLPROBE_INPUT_PASS_THRESHOLD: ${{ inputs.pass-threshold }}
        SKILLPROBE_INPUT_FAIL_ON_REGRESSION: ${{ inputs.fail-on-regression }}
        SKILLPROBE_INPUT_MAX_EVALS_PER_SKILL: ${{ inputs.max-evals-per-skill }}
        SKILLPROBE_INPUT_CHANGED_ONLY: ${{ inputs.changed-only }}
        SKILLPROBE_INPUT_PATHS: ${{ inputs.paths }}
        SKILLPROBE_INPUT_AGENT: ${{ inputs.agent }}
        SKILLPROBE_INPUT_MODE: ${{ inputs.mode }}
        SKILLPROBE_INPUT_IMAGE: ${{ inputs.image }}
        SKILLPROBE_INPUT_REPEAT: ${{ inputs.repeat }}
        SKILLPROBE_INPUT_SHARD: ${{ inputs.shard }}
        SKILLPROBE_INPUT_BUDGET: ${{ inputs.budget }}
        SKILLPROBE_INPUT_BASELINE: ${{ inputs.baseline }}
        SKILLPROBE_INPUT_REPORT: ${{ inputs.report }}
        SKILLPROBE_INPUT_MERGE: ${{ inputs.merge }}
        SKILLPROBE_INPUT_ARGS: ${{ inputs.args }}
        SKILLPROBE_INPUT_UPLOAD_REPORT: ${{ inputs.upload-report }}
      run: exec "$SKILLPROBE_COMMAND" github-action

    # Failing to keep something changes no verdict.
    - id: keep
      name: See what there is to keep
      if: ${{ !cancelled() && steps.install.outcome == 'success' }}
      continue-on-error: true
      shell: bash
      env:
        PYTHON: ${{ steps.install.outputs.python }}
        RESTORED_KEY: ${{ steps.restore.outputs.cache-matched-key }}
      run: exec "$PYTHON" -I -m skillprobe_github.keeping after

    - if: ${{ !cancelled() && inputs.cache == 'true' && steps.keep.outputs.cache-key != '' }}
      continue-on-error: true
      uses: actions/cache/save@v4
      with:
        path: ${{ steps.install.outputs.cache-path }}
        key: ${{ steps.keep.outputs.cache-key }}

    - if: ${{ !cancelled() && inputs.upload-report == 'true' && steps.keep.outputs.page != '' }}
      continue-on-error: true
      uses: actions/upload-artifact@v4
      with:
        name: ${{ steps.keep.outputs.artifact }}
        path: ${{ steps.keep.outputs.page }}
