# Shared by setup.sh and run_autograder. A submission may have to run as `nobody`, so the compiler
# and the grader lie outside the autograder's own folder, which only root may enter.
autograder=${THALWEG_AUTOGRADER:-/autograder}
source_dir=$autograder/source
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-/opt/thalweg/target}
if ! command -v cargo >/dev/null; then
    export RUSTUP_HOME=/opt/thalweg/rustup CARGO_HOME=/opt/thalweg/cargo
    export PATH=$CARGO_HOME/bin:$PATH
fi
