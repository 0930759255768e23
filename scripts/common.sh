# shellcheck shell=bash
# What the scripts share. Source it; it moves to the root of the project.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Debian's modules belong to Debian's Python, which need not be the first on PATH.
if [ -z "${PYTHON:-}" ]; then
    PYTHON=/usr/bin/python3
    if [ ! -x "$PYTHON" ] && ! command -v apt-get >/dev/null; then
        PYTHON=python3
    fi
fi
export PYTHON PYTHONDONTWRITEBYTECODE=1

step() {
    printf '\n== %s\n' "$*" >&2
}

# build FOLDER TARGET [CMAKE_OPTION...]: quiet unless it fails.
build() {
    local folder=$1 target=$2
    shift 2
    mkdir -p "$folder"
    if ! { cmake -S . -B "$folder" "$@" &&
        cmake --build "$folder" --target "$target" --parallel "$(nproc)"; } >"$folder/build.log" 2>&1; then
        tail -n 60 "$folder/build.log" >&2
        echo "The build failed; all its output is in $folder/build.log" >&2
        return 1
    fi
}
