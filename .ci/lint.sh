# shellcheck shell=bash disable=SC2154 # ./dev sets root, build, python and for_lint.
# Part of ./dev: each language's formatter, linter and type checker.
#
# lint_LANGUAGE takes files, relative to the root. The settings are the root's dotfiles.

lint_failures=()
fix=false

# Runs a checker, and goes on after a failure, so that one run shows every finding.
check() {
    quietly "$@" || lint_failures+=("${1##*/}")
}

# format COMMAND CHECKING-OPTIONS FIXING-OPTIONS FILE...
format() {
    local options
    if $fix; then read -ra options <<<"$3"; else read -ra options <<<"$2"; fi
    check "$1" "${options[@]}" "${@:4}"
}

# Sets `selected` to the files that match a regular expression, and succeeds if there are any.
select_files() {
    mapfile -t selected < <(printf '%s\n' "${@:2}" | grep -E "$1")
    ((${#selected[@]} > 0))
}

# One line for each finding. `clang-tidy -p build FILE` shows the path that leads to it.
clang_tidy() {
    printf '%s\0' "$@" | xargs -0 -n 1 -P "$(nproc)" clang-tidy --quiet -p "$build" 2>&1 |
        sed -nE '/(warning|error|Error):? /{/ generated\.$/!p}' | sort -u
}

lint_c() {
    format clang-format "--dry-run --Werror" -i "$@"
    if select_files '^runner/' "$@"; then
        check awk -f .ci/includes.awk "${selected[@]}"
    fi
    if select_files '^(c|runner|tests/unit|tests/fuzz)/.*\.c$' "$@"; then
        configure "$build"
        check clang_tidy "${selected[@]}"
    fi
}

lint_rust() {
    format rustfmt "--edition 2021 --check" "--edition 2021" "$@"
    if select_files '^rust/' "$@"; then
        check cargo clippy --quiet --frozen --all-targets --manifest-path rust/Cargo.toml \
            --target-dir "$build/lint/rust" -- --deny warnings
    fi
}

lint_shell() {
    format shfmt "--indent 4 --diff" "--indent 4 --write" "$@"
    check shellcheck --external-sources "$@"
}

lint_python() {
    local file
    format /usr/bin/black "--quiet --check --diff" --quiet "$@"
    check /usr/bin/flake8 "$@"
    select_files '^runner/' "$@" || return 0
    for file in "${selected[@]}"; do
        check /usr/bin/mypy --strict --cache-dir "$build/lint/mypy" "$file"
    done
}

# Prints the folder of Node's type declarations. Debian's Node has them; others come with npm.
node_types() {
    local folder=/usr/share/nodejs/@types
    if [[ ! -d $folder/node ]]; then
        folder=$build/tools/node/node_modules/@types
        [[ -d $folder/node ]] || quietly npm install --prefix "$build/tools/node" @types/node@18.11.9
    fi
    printf '%s\n' "$folder"
}

lint_javascript() {
    local file tsc=(tsc --allowJs --checkJs --noEmit --strict --target es2020 --moduleResolution node)
    # Only Debian's own Node looks for Debian's modules by itself.
    NODE_PATH=/usr/share/nodejs format eslint "" --fix --format unix --max-warnings 0 "$@"
    for file; do
        case $file in
        runner/render/*) check "${tsc[@]}" --lib es2020,dom,dom.iterable "$file" ;;
        runner/*) check "${tsc[@]}" --lib es2020 --typeRoots "$(node_types)" --types node "$file" ;;
        esac
    done
}

lint_java() {
    check checkstyle -c .checkstyle.xml "$@"
    if select_files '^runner/' "$@"; then
        check javac -Xlint:all -Werror -sourcepath runner/guests/java/compile \
            -d "$build/lint/java" "${selected[@]}"
    fi
}

lint_ruby() {
    format rubocop "--cache false" "--cache false --autocorrect" "$@"
}

# Neither Debian nor conda-forge has a type checker for PHP.
lint_php() {
    local file
    if $fix; then phpcbf -q "$@" >/dev/null || true; fi # it fails whenever it has changed a file
    check phpcs -q --report=emacs "$@"
    for file; do
        check php -n -d error_reporting=-1 -l "$file"
    done
}

gofmt_check() {
    ! gofmt -d "$@" 2>&1 | grep ''
}

lint_go() {
    local folder
    if $fix; then check gofmt -w "$@"; else check gofmt_check "$@"; fi
    while read -r folder; do
        GO111MODULE=off check go vet "./$folder"
    done < <(dirname "$@" | sort -u)
}

lint_yaml() {
    check yamllint --strict "$@"
    if select_files '^\.github/workflows/' "$@"; then
        local actionlint
        actionlint=$(from_conda_forge bin/actionlint actionlint=1)
        check "$actionlint" "${selected[@]}"
    fi
}

lint_cmake() {
    check cmake-lint --suppress-decorations --config-files .cmake-format.yml -- "$@"
}

declare -A language_files=(
    [c]='\.(c|h|cc|cpp)$' [rust]='\.rs$' [shell]='\.(sh|bash)$|^dev$|^\.ci/run$' [python]='\.py$'
    [javascript]='\.[cm]?js$' [java]='\.java$' [ruby]='\.rb$' [go]='\.go$' [yaml]='\.ya?ml$'
    [php]='\.php$' [cmake]='CMakeLists\.txt$|\.cmake$'
)

# Prints the files at or below these paths, but for what is built, and for inputs that are
# malformed on purpose.
lintable_files() {
    find "$@" \( -path "./build*" -o -path ./.git -o -path ./rust/target -o -name ".*_cache" \) \
        -prune -o -type f -print | sed 's|^\./||' |
        grep -vE '^tests/fuzz/corpus/|^tests/fixtures/.*\.ya?ml$' | sort
}

command_lint() {
    local path paths=() files language languages=() needs=() selected
    for path; do
        if [[ $path == --fix ]]; then
            fix=true
        else
            [[ -e $path ]] || die 2 "there is no file '$path'"
            path=$(realpath --relative-to "$root" "$path")
            [[ $path == . ]] || path=./$path
            paths+=("$path")
        fi
    done
    cd "$root" || exit
    mapfile -t files < <(lintable_files "${paths[@]:-.}")
    for language in "${!language_files[@]}"; do
        select_files "${language_files[$language]}" "${files[@]}" && languages+=("$language")
    done
    ((${#languages[@]} > 0)) || die 2 "no linter knows any of these files"
    for language in "${languages[@]}"; do
        read -ra selected <<<"${for_lint[$language]}"
        needs+=("${selected[@]}")
    done
    need "${needs[@]}"
    mkdir -p "$build/lint"
    for language in "${languages[@]}"; do
        select_files "${language_files[$language]}" "${files[@]}"
        "lint_$language" "${selected[@]}"
    done
    ((${#lint_failures[@]} == 0)) || die 1 "lint failed: ${lint_failures[*]}"
    say "lint is clean: ${languages[*]}"
}
