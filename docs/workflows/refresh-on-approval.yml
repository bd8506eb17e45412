# A maintainer approves one commit of a pull request, and its stale cassettes are recorded again.
# This runs a stranger's skill beside a key. Read "Pull requests from forks" in skillprobe's docs/ci.md first.
name: Refresh cassettes
run-name: "Refresh cassettes for #${{ github.event.pull_request.number }} at ${{ github.event.pull_request.head.sha }}"

on:
  pull_request_target:
    branches: [main]
    paths: ["skills/**", "scenarios/**"]

permissions: {}

concurrency:
  group: refresh-cassettes-${{ github.event.pull_request.number }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

# Values reach the steps only as variables: an expression inside `run` would be pasted into the script.
env:
  APPROVED: ${{ github.event.pull_request.head.sha }}
  # Git reads the token from the variable of the one step that has it, so none is stored.
  CREDENTIALS: 'credential.helper=!f() { echo username=x-access-token; echo "password=$GH_TOKEN"; }; f'

jobs:
  refresh:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    environment: refresh-cassettes
    permissions:
      actions: read
      contents: read
    outputs:
      changed: ${{ steps.pack.outputs.changed }}
    env:
      # A skill's folder can be laid out as a bare repository, whose config names programs for git to run.
      GIT_CONFIG_COUNT: 1
      GIT_CONFIG_KEY_0: safe.bareRepository
      GIT_CONFIG_VALUE_0: explicit
    steps:
      - id: approval
        name: Stop unless a reviewer approved this run
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          reviews=$(gh api "repos/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID/approvals")
          if ! jq -e 'any(.state == "approved")' <<< "$reviews" > /dev/null; then
            echo "::error::Nobody approved this run. Give the environment refresh-cassettes required reviewers."
            exit 1
          fi

      - uses: actions/checkout@v7
        with:
          persist-credentials: false

      - id: take
        name: Lay the approved commit's skills, scenarios and cassettes over the base
        env:
          GH_TOKEN: ${{ github.token }}
          # Top-level folders of data. The config, its plugins and everything else stay the base's.
          FOLDERS: skills scenarios cassettes
        run: |
          refuse() { echo "::error::$1"; exit 1; }
          read -ra folders <<< "$FOLDERS"
          is_taken() {
            local path folder
            path=$(realpath -m --relative-to=. -- "$1" && echo /) || return 1
            for folder in "${folders[@]}"; do
              [[ $path == "$folder"/* || $path == "$folder"$'\n/' ]] && return
            done
            return 1
          }

          if [[ -f skillprobe.config.json ]]; then
            plugins=$(jq -r '[.plugins // []] | flatten[] | gsub("\\\\"; "/")' skillprobe.config.json)
            while read -r plugin; do
              if is_taken "${plugin:-.}"; then
                refuse "The plugin $plugin would come from the pull request. Keep plugins outside: $FOLDERS."
              fi
            done <<< "$plugins"
          fi

          git -c "$CREDENTIALS" fetch --quiet --no-tags --no-recurse-submodules --depth=1 origin "$APPROVED"
          git rm -rq --ignore-unmatch -- "${folders[@]}"
          for folder in "${folders[@]}"; do
            case $(git ls-tree --format='%(objecttype)' "$APPROVED" -- "$folder") in
              tree) git checkout --quiet "$APPROVED" -- "$folder" ;;
              "") mkdir -p "$folder" ;;
              *) refuse "$folder is not a folder in the pull request." ;;
            esac
          done

          find "${folders[@]}" -type l -print0 > "$RUNNER_TEMP/links"
          while IFS= read -rd '' link; do
            if [[ $link == cassettes/* ]] || ! is_taken "$link"; then
              refuse "The link ${link@Q} is among the cassettes, or leads out of: $FOLDERS."
            fi
          done < "$RUNNER_TEMP/links"

      - id: skillprobe
        uses: OWNER/skillprobe/ci/action@main
        with:
          api-key: ${{ secrets.REFRESH_API_KEY }}
          paths: scenarios
          mode: refresh
          changed-only: false
          max-evals-per-skill: 1000
          pass-threshold: 1
          baseline: none
          budget: 5
          args: --untrusted --confine on

      - id: pack
        name: Gather the cassettes that changed
        run: |
          mkdir -p "$RUNNER_TEMP/refreshed/cassettes"
          git ls-files -z --modified --others -- cassettes | while IFS= read -rd '' file; do
            if [[ -f $file && ! -L $file ]]; then
              cp --parents -- "$file" "$RUNNER_TEMP/refreshed"
              echo changed=true >> "$GITHUB_OUTPUT"
            fi
          done

      - uses: actions/upload-artifact@v4
        if: steps.pack.outputs.changed
        with:
          name: cassettes
          path: ${{ runner.temp }}/refreshed/cassettes
          include-hidden-files: true
          overwrite: true
          retention-days: 7

  # It can write, so it has no key, checks nothing out, and does not trust the artifact.
  commit:
    needs: refresh
    if: needs.refresh.outputs.changed
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: cassettes
          path: ${{ runner.temp }}/artifact

      - id: push
        name: Commit the cassettes on top of the approved commit
        env:
          GH_TOKEN: ${{ secrets.CASSETTE_PUSH_TOKEN || github.token }}
          HEAD_REPOSITORY: ${{ github.event.pull_request.head.repo.full_name }}
          HEAD_BRANCH: ${{ github.event.pull_request.head.ref }}
        run: |
          refuse() { echo "::error::$1"; exit 1; }
          export GIT_DIR="$RUNNER_TEMP/commit.git" LC_ALL=C
          git init --quiet --bare
          git -c "$CREDENTIALS" fetch --quiet --no-tags --depth=1 "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" "$APPROVED"
          git read-tree "$APPROVED"

          name='[A-Za-z0-9_-]+'
          allowed="^($name/$name/$name(\.$name)*\.yaml|skill\.files/(\.gitattributes|$name(/$name)?))$"
          find "$RUNNER_TEMP/artifact" ! -type d -printf '%P\0' | while IFS= read -rd '' path; do
            file="$RUNNER_TEMP/artifact/$path"
            [[ -f $file && ! -L $file && $path =~ $allowed ]] || refuse "${path@Q} in the artifact is not a cassette."
            blob=$(git hash-object -w --no-filters -- "$file")
            git update-index --add --cacheinfo "100644,$blob,cassettes/$path"
          done

          tree=$(git write-tree)
          bot=(-c 'user.name=github-actions[bot]' -c 'user.email=41898282+github-actions[bot]@users.noreply.github.com')
          commit=$(git "${bot[@]}" commit-tree -p "$APPROVED" -m "Refresh the cassettes" "$tree")
          # The lease holds only while the branch is at the approved commit.
          branch="refs/heads/$HEAD_BRANCH"
          git -c "$CREDENTIALS" push --quiet "--force-with-lease=$branch:$APPROVED" \
            "$GITHUB_SERVER_URL/$HEAD_REPOSITORY" "$commit:$branch" ||
            refuse "Nothing was pushed. If the branch has moved, approve its newer run. If it is a fork that takes no \
          pushes, its author can run: gh run download $GITHUB_RUN_ID -R $GITHUB_REPOSITORY -n cassettes -D refreshed, \
          copy that folder's contents into cassettes/, and commit them."
