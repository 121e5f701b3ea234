# shellcheck shell=bash
# What the trials of `handout` and `new-lab` share. Each works in a temporary folder.

repository=$PWD
trial=$(mktemp -d)
trap 'rm -rf "$trial"' EXIT

# Goes to a course in that folder. It gets a copy of what is built, so that only our crates compile.
enter() {
  local built
  built=$(realpath "${CARGO_TARGET_DIR:-$repository/target}")
  unset CARGO_TARGET_DIR
  cp -a "$built" "$1/target"
  cd "$1" || exit
}

expect_status() {
  local status=0
  "${@:2}" || status=$?
  if [[ $status != "$1" ]]; then
    echo "expected the status $1, and not $status, from: ${*:2}" >&2
    exit 1
  fi
}
