#!/usr/bin/env bash
# Gradescope runs this once, as root, to build the autograder's image.
set -euo pipefail
source "$(dirname "$0")/settings.sh"

if ! command -v cc >/dev/null || ! command -v curl >/dev/null; then
    apt-get update
    apt-get install -y build-essential ca-certificates curl
fi
if ! command -v cargo >/dev/null; then
    curl --proto '=https' -sSf https://sh.rustup.rs |
        sh -s -- -y --no-modify-path --profile minimal --default-toolchain @RUST@
fi

cd "$source_dir/course"
cargo build --locked --package thalweg-grading
cargo build --locked --package thalweg-function
