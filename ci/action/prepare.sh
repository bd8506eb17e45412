#!/usr/bin/env bash
# Make the machine ready: system packages, confinement, and in a `container:` job a Python and a trusted checkout.
set -euo pipefail

as_root() {
    if [[ $(id -u) == 0 ]]; then "$@"; else sudo -n "$@"; fi
}

apt_install() {
    command -v apt-get > /dev/null || return 1
    as_root apt-get update -qq &&
        as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends -- "$@" > /dev/null
}

fail() {
    echo "::error title=skillprobe::$1"
    exit 2
}

python_with() {
    local name
    for name in python3 python3.13 python3.12 python3.11; do
        "$name" -I -c "import ensurepip, sys; sys.exit(not ($1))" 2> /dev/null && command -v "$name" && return
    done
    return 1
}

# setup-python's builds are made for the runner's system, and often do not start inside another.
container_python() {
    local recent='sys.version_info >= (3, 11)' old helper
    python_with True > /dev/null || apt_install ca-certificates python3 python3-venv >&2 || return 1
    python_with "$recent" && return
    old=$(python_with True) && helper=$(mktemp -d "$RUNNER_TEMP/skillprobe-python.XXXXXX") &&
        "$old" -I -m venv "$helper/uv" &&
        "$helper/uv/bin/python" -I -m pip install --quiet --constraint "$GITHUB_ACTION_PATH/../constraints.txt" uv >&2 &&
        UV_PYTHON_INSTALL_DIR="$helper" "$helper/uv/bin/uv" venv --quiet --no-config --python 3.11 "$helper/new" >&2 &&
        echo "$helper/new/bin/python"
}

bubblewrap_works() {
    bwrap --unshare-pid --unshare-net --ro-bind / / true 2> /dev/null
}

set_up_confinement() {
    command -v bwrap > /dev/null || apt_install bubblewrap || return 1
    # Ubuntu 24.04 has AppArmor forbid user namespaces. The machine is thrown away after this job.
    bubblewrap_works || { as_root sysctl -q -w kernel.apparmor_restrict_unprivileged_userns=0 && bubblewrap_works; }
}

for switch in "set-up-confinement=${SET_UP_CONFINEMENT:-true}" "cache=${CACHE:-true}" "upload-report=${UPLOAD:-true}"; do
    [[ ${switch#*=} =~ ^([Tt]rue|TRUE|[Ff]alse|FALSE)$ ]] || fail "the input \`${switch%%=*}\` must be true or false"
done

read -rd '' -a wanted <<< "${SYSTEM_PACKAGES:-}" || true
if [[ ${#wanted[@]} -gt 0 ]]; then
    apt_install "${wanted[@]}" || fail "\`system-packages\` could not be installed. That needs apt-get, and root or sudo."
fi

if [[ -n ${CONTAINER:-} ]]; then
    python=$(container_python) || fail "This container has no Python 3.11 or newer with venv, and none could be installed."
    echo "python=$python" >> "$GITHUB_OUTPUT"
    # The checkout belongs to the runner's user, and git refuses another user's repository.
    if command -v git > /dev/null; then
        git config --global --add safe.directory "$GITHUB_WORKSPACE" || true
    fi
elif [[ ${RUNNER_ENVIRONMENT:-} == github-hosted && ${RUNNER_OS:-} == Linux && -n ${MAY_RUN_TOOLS:-} ]]; then
    if [[ ${SET_UP_CONFINEMENT:-true} == [Tt]* ]] && ! set_up_confinement; then
        echo "::warning title=skillprobe::bubblewrap could not be set up, so agents cannot be confined."
    fi
fi
