#!/usr/bin/env bash
# Records as an ordinary user under each of Yama's scopes. It changes the kernel's setting for good,
# so it is only for the emulated machine of scripts/test-package.
set -euo pipefail
grep -qw readscope-test-machine /proc/cmdline
cd "$(mktemp -d)"
chmod 777 .
head -c 5000 /dev/zero >data

user=(setpriv --reuid nobody --regid nogroup --clear-groups env HOME="$PWD")
as_user() { "${user[@]}" "$@"; }

# has_read COMPLETE BYTES TRACE
has_read() {
    as_user readscope report "$3" --format json >report.json
    if ! grep -q "\"complete\": $1" report.json || ! grep -q "\"read_bytes\": $2\b" report.json; then
        cat report.json
        exit 1
    fi
}

refuses() {
    if as_user readscope record -o refused "$@" 2>said || ! grep ptrace_scope said; then
        cat said
        exit 1
    fi
}

for scope in 1 2 3; do
    echo $scope >/proc/sys/kernel/yama/ptrace_scope
    echo "ptrace_scope $scope"
    as_user readscope record -o shim -- cksum data
    has_read true 5000 shim
    "${user[@]}" sleep 600 &
    until [ "$(cat /proc/$!/comm)" = sleep ]; do sleep 0.1; done
    refuses -p $! --duration 1
    kill $!

    # busybox is static, so it is handed to a tracer, or else runs untraced.
    as_user readscope record -o child -- sh -c 'busybox md5sum data'
    as_user readscope record -o static -- busybox md5sum data
    if [ $scope = 1 ]; then
        has_read true 5000 child
        has_read true 5000 static
        as_user python3 -c '
import readscope
with readscope.recording(output="block"):
    open("data", "rb").read()'
        has_read true 5000 block
    else
        has_read false 0 child
        has_read false 0 static
        refuses --engine ptrace -- true
    fi
done
echo "Yama's scopes are as the manual says."
