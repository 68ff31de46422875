#!/bin/sh
# Builds callcost-worker alone, for callcost --remote: sh runner/worker/build.sh [OUTPUT]
#
# CC, CFLAGS and LDFLAGS are honoured. libffi is used where the compiler finds it, unless FFI=no.
#
# For a unikernel's loader, the worker is position-independent, has under 512 bytes of thread-local
# data, and needs neither fork nor /proc.
# shellcheck disable=SC2086 # Each of those variables is a list of words.
set -eu

root=$(dirname "$0")/../..
output=${1:-callcost-worker}
compiler="${CC:-cc} ${CFLAGS:-}"

# With -fPIC there are no copy relocations, which a unikernel's loader may lack.
flags='-O2 -fPIC -pthread -D_GNU_SOURCE'
linking="-pie ${LDFLAGS:-}"
macros=$($compiler -dM -E -x c /dev/null)
case $macros in
*__linux__*) flags="$flags -DCALLCOST_LINUX -ftls-model=local-exec" ;;
# FreeBSD's headers reach into its C library's thread-local data.
*) flags="$flags -ftls-model=initial-exec" ;;
esac
case "$compiler $linking " in *' -static '*) linking=${LDFLAGS:-} FFI=no ;; esac

links_with() {
    printf '#include <dlfcn.h>\n#include <ffi.h>\nint main(void) { %s }\n' \
        'return !dlopen(0, RTLD_NOW) || !ffi_type_void.size;' |
        $compiler $flags -x c - $linking $1 -o "$output" 2>/dev/null
}

outcome='without libffi, so it loads no libraries'
if [ "${FFI:-}" != no ]; then
    ffi=$(pkg-config --cflags --libs libffi 2>/dev/null || echo -lffi)
    for libraries in "$ffi" "$ffi -ldl"; do
        links_with "$libraries" || continue
        rm -f "$output"
        linking="$linking -DCALLCOST_LIBRARIES $libraries"
        outcome='with libffi'
        break
    done
fi

$compiler $flags -I"$root/c" -I"$root/c/include" -I"$root/runner" \
    "$root"/c/*.c "$root"/runner/worker/*.c $linking -o "$output"
echo "built $output $outcome"
