#!/usr/bin/env bash
# Has the readscope on PATH use each library that it loads only when wanted. It needs no other tool.
set -euo pipefail
corpus=$(realpath "$(dirname "$0")/../fuzz/corpus")
cd "$(mktemp -d)"

# expect TEXT COMMAND...: it prints that, whatever its status.
expect() {
    local text=$1 output
    shift
    output=$("$@" 2>&1) || true
    [[ $output == *"$text"* && $output != *"shared object"* ]] || {
        printf '%s\nlacks "%s":\n%s\n' "$*" "$text" "$output" >&2
        exit 1
    }
}

cp "$corpus/hdf5/latest.h5" "$corpus/tiff/little" "$corpus/tar/gnu" .
expect '"format": "tiff"' readscope map little --format json
expect '"format": "tar"' readscope map gnu --format json
expect read readscope inventory /bin/cat
readscope hdf5 audit latest.h5 >/dev/null
readscope hdf5 repack latest.h5 repacked.h5 >/dev/null
# shellcheck disable=SC2016 # record sets it
expect superblock readscope record --serve . -- sh -c 'readscope hdf5 map "$READSCOPE_URL/latest.h5"'
mkdir ctf
echo '/* CTF 1.8 */' >ctf/metadata
expect 'Cannot create trace' readscope ib-trace --trace-dir ctf # the plugin's own words
expect 'libunwind-x86_64.so.8 [1];  generating link map' env LD_DEBUG=files readscope run --stacks -- true
for engine in preload ptrace; do
    readscope record --engine $engine --stacks -o $engine -- cksum gnu
    expect '"complete": true' readscope report $engine --by site --format json
done
echo "Every library is there."
