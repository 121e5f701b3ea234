#!/usr/bin/env bash
# Gradescope runs this once, as root, to build the autograder's image.
set -euo pipefail
source "$(dirname "$0")/settings.sh"

# Rust needs a linker. The GPU steps need the OpenCL loader, PoCL and Oclgrind.
export DEBIAN_FRONTEND=noninteractive
apt-get update
apt-get install -y --no-install-recommends \
    bubblewrap ca-certificates curl gcc libc6-dev ocl-icd-libopencl1 oclgrind pocl-opencl-icd
if ! command -v cargo >/dev/null; then
    curl --proto '=https' -sSf https://sh.rustup.rs |
        sh -s -- -y --no-modify-path --profile minimal --default-toolchain @RUST@
fi

cd "$source_dir/course"
cargo build --locked --package thalweg-grading
cargo build --locked --package thalweg-function
