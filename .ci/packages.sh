# shellcheck shell=bash
# Part of ./dev: what each command needs, and how it is installed.
#
# An entry is a Debian package. After an = stands a command or a pkg-config module that shows the
# need to be met some other way: by rustup, say, or by another system's packages.

for_build=(gcc=cc libc6-dev=cc cmake=cmake ninja-build=ninja pkgconf=pkg-config cargo=cargo
    libglib2.0-dev=glib-2.0.pc libjansson-dev=jansson.pc libyaml-dev=yaml-0.1.pc
    libhwloc-dev=hwloc.pc libffi-dev=libffi.pc)
[[ $OSTYPE != linux* ]] || for_build+=(libseccomp-dev=libseccomp.pc libdw-dev=libdw.pc libiberty-dev)
[[ $OSTYPE$HOSTTYPE != linux*x86_64 ]] || for_build+=(libzydis-dev)

for_runtimes=(musl-tools=musl-gcc golang-go=go python3 nodejs=node default-jdk-headless=javac
    ruby=ruby php-cli=php "g++=g++")
# gcc-multilib would do as well, but it conflicts with the cross compilers.
[[ $HOSTTYPE != x86_64 ]] || for_runtimes+=("gcc-$(cc -dumpversion 2>/dev/null || echo 12)-multilib")

for_tests=("${for_runtimes[@]}" libcmocka-dev=cmocka.pc python3-pytest strace=strace dwz=dwz
    python3-pytest-xdist binutils=objdump util-linux=setpriv procps=ps locales tzdata python3-venv python3-jsonschema
    python3-yaml python3-scipy python3-junitparser libbenchmark-tools cmark-gfm=cmark-gfm
    libxml2-utils=xmllint gnumeric=ssconvert mandoc=mandoc parallel git=git make=make
    python3-gunicorn python3-flask)

for_packages=(file=file dpkg-dev=dpkg-shlibdeps)

# Debian's own Rust, even beside another: it is the oldest that callcost supports.
for_slow_tests=("${for_packages[@]}" python3-django composer=composer rustc cargo clang=clang
    chromium=chromium chromium-driver=chromedriver python3-selenium fonts-dejavu-core
    gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user=qemu-aarch64 qemu-system-arm=qemu-system-aarch64
    qemu-system-x86=qemu-system-x86_64 busybox-static cpio=cpio runsc=runsc)

# What the slow tests take from conda-forge, as NAME:FILE:PACKAGE=VERSION. They find each file's
# path in CALLCOST_TEST_NAME. Debian's OpenSSH server would start listening once installed.
beyond_debian=(ACTIONLINT:bin/actionlint:actionlint=1 ZIG:bin/zig:zig=0.15 SSHD:bin/sshd:openssh=10
    RUBY34:bin/ruby:ruby=3.4 PYTHON314:bin/python:python=3.14 NEWEST_PYTHON:bin/python:python=3.15
    NEWEST_NODE:bin/node:nodejs=26 NEWEST_JAVA:bin/java:openjdk=25 NEWEST_RUBY:bin/ruby:ruby=4.0
    NEWEST_GO:bin/go:go-nocgo=1.26 GIT_LFS:bin/git-lfs:git-lfs=3 UV:bin/uv:uv=0.12
    BASH51:bin/bash:bash=5.1 BASH52:bin/bash:bash=5.2 NEWEST_PHP:bin/php:php=8.5
    OLD_KERNEL_HEADERS:x86_64-conda-linux-gnu/sysroot/usr/include:kernel-headers_linux-64=5.14)

for_sanitizers=(clang=clang libclang-rt-dev llvm=llvm-symbolizer libcmocka-dev=cmocka.pc)

for_benchmarks=(linux-perf=perf libbenchmark-dev=benchmark.pc "g++=g++" time ruby-benchmark-ips
    strace=strace python3-gunicorn python3-flask redis-tools node-express python3-jinja2 python3-mako)

# shellcheck disable=SC2034 # lint.sh reads it by language.
declare -A for_lint=(
    [c]="${for_build[*]} clang-format clang-tidy libcmocka-dev=cmocka.pc"
    [rust]="cargo=cargo rustfmt=rustfmt rust-clippy=cargo-clippy"
    [shell]="shellcheck=shellcheck shfmt=shfmt"
    [python]="black flake8 mypy"
    [javascript]="nodejs=node eslint=eslint node-js-yaml node-typescript=tsc"
    [java]="default-jdk-headless=javac checkstyle=checkstyle"
    [ruby]="rubocop=rubocop"
    [php]="php-cli=php php-codesniffer=phpcs"
    [go]="golang-go=go"
    [yaml]="yamllint=yamllint"
    [cmake]="cmake-format=cmake-lint"
)

have() {
    command -v "$1" >/dev/null
}

as_root() {
    if ((EUID == 0)); then
        "$@"
    else
        have sudo || die 1 "this needs root, and there is no sudo. As root, run: $*"
        sudo "$@"
    fi
}

is_provided() {
    case $1 in
    # A compiler alone, without the C library's headers, builds nothing.
    libc6-dev=*) cc -E -include stdio.h - </dev/null &>/dev/null ;;
    *=*.pc) pkg-config --exists "$(basename "${1#*=}" .pc)" 2>/dev/null ;;
    *=*) have "${1#*=}" ;;
    *) return 1 ;;
    esac
}

# Prints the packages of those entries that are neither installed nor provided.
missing() {
    local entry installed
    installed=$(dpkg-query --show --showformat '${db:Status-Status} ${Package}\n' "${@%%=*}" \
        2>/dev/null || true)
    for entry; do
        [[ $'\n'$installed$'\n' == *$'\n'"installed ${entry%%=*}"$'\n'* ]] || is_provided "$entry" ||
            printf '%s\n' "${entry%%=*}"
    done
}

need() {
    local packages
    mapfile -t packages < <(missing "$@" | sort -u)
    ((${#packages[@]} > 0)) || return 0
    if ! have apt-get; then
        say "there is no apt here. Install what Debian calls: ${packages[*]}"
        return 0
    fi
    local install=(apt-get install --yes --no-install-recommends "${packages[@]}")
    ((EUID == 0)) || have sudo ||
        die 1 "packages are missing, and there is no sudo. As root, run: apt-get update; ${install[*]}"
    say "installing ${packages[*]}"
    # One unreachable source is no reason to stop: the installation says if it mattered.
    quietly as_root apt-get update || true
    quietly as_root env DEBIAN_FRONTEND=noninteractive "${install[@]}" -o DPkg::Lock::Timeout=600
    hash -r
}

# from_conda_forge FILE PACKAGE=VERSION prints the path of a file of a package that Debian 12 lacks.
from_conda_forge() {
    local prefix=${build:?}/tools/${2/=/-}
    if [[ ! -e $prefix/$1 ]]; then
        have micromamba || die 1 "${2/=/ } comes from conda-forge, through micromamba, which is not" \
            "on PATH. Install micromamba and try again; ./dev run and ./dev test work without it."
        say "installing ${2/=/ } from conda-forge into ${prefix#"$PWD"/}"
        quietly micromamba create --yes --prefix "$prefix" --override-channels \
            --channel conda-forge "$2" || exit 1
    fi
    printf '%s\n' "$prefix/$1"
}

need_beyond_debian() {
    local entry name file package path
    for entry in "${beyond_debian[@]}"; do
        IFS=: read -r name file package <<<"$entry"
        path=$(from_conda_forge "$file" "$package")
        export "CALLCOST_TEST_$name=$path"
    done
}

need_everything() {
    local linters
    read -ra linters <<<"${for_lint[*]}"
    need "${for_build[@]}" "${for_tests[@]}" "${for_slow_tests[@]}" "${for_sanitizers[@]}" \
        "${for_benchmarks[@]}" "${linters[@]}"
    if have micromamba; then
        need_beyond_debian
    else
        say "left out for want of micromamba: the programs that lint and the slow tests take from conda-forge"
    fi
}
