#!/usr/bin/env bash
# The action's one step. action.yml describes the variables.
set -euo pipefail

text=${CALLCOST_ARGS%$'\n'}
if [[ $text == *$'\n'* ]]; then
    mapfile -t arguments <<<"$text"
else
    read -ra arguments <<<"$text"
fi

command=run
case ${arguments[0]:-} in
run | list | eval | ffi | scale | trace | check | compare | report | env | vdso | help | --version)
    command=${arguments[0]}
    arguments=("${arguments[@]:1}")
    ;;
esac

label=$CALLCOST_LABEL base=$CALLCOST_BASE
case $command in
compare) files=(comparison.json junit.xml index.html) label="" base="" ;;
report) files=(merge.json junit.xml index.html) label="" base="" ;;
list | env | vdso) files=("$command.json" index.html) label="" base="" ;;
help | --version) files=() label="" base="" ;;
scale) files=(report.json junit.xml index.html) base="" ;;
*) files=(report.json junit.xml index.html) ;;
esac
for argument in "${arguments[@]}"; do
    # A saved report has its label and its base already.
    [[ $command != check || ${argument%%=*} != --from ]] || label="" base=""
done

is_input() {
    local argument
    for argument in "${arguments[@]}"; do
        [[ ! ${argument#--from=} -ef $1 ]] || return 0
    done
    return 1
}

is_commit() {
    git rev-parse --quiet --verify --end-of-options "$1^{commit}" &>/dev/null
}

# Prints the base's name in this clone, which by default has one commit and no other branch. Where
# a fetch fails, callcost names the cause.
fetch_base() {
    local branch=${base#origin/} shallow fetch=(git fetch --quiet --no-tags)
    if ! is_commit "$base" && ! is_commit "origin/$branch" &&
        shallow=$(git rev-parse --is-shallow-repository 2>/dev/null); then
        [[ $shallow == false ]] || fetch+=(--depth=1)
        if [[ $base =~ ^[0-9a-f]{40,}$ ]]; then
            "${fetch[@]}" origin "$base" || true
        elif [[ $base != *[~^]* ]]; then
            "${fetch[@]}" origin "+$branch:refs/remotes/origin/$branch" || true
        fi
    fi
    if ! is_commit "$base" && is_commit "origin/$branch"; then
        base=origin/$branch
    fi
    printf '%s' "$base"
}

mkdir -p -- "$CALLCOST_OUTPUT"
directory=$(realpath -- "$CALLCOST_OUTPUT")
options=()
[[ -z $label ]] || options=(--label "$label")
[[ -z $base ]] || options+=(--versus "git:$(fetch_base)")
for file in "${files[@]/#/"$directory"/}"; do
    # If this step fails, an earlier step's file must not pass for its result.
    is_input "$file" || rm -f -- "$file"
    options+=(-o "$file")
done

program=$CALLCOST_PROGRAM
if [[ -z $program ]]; then
    root=$(cd "$GITHUB_ACTION_PATH/../../.." && pwd)
    "$root/dev" build
    program=$root/build/callcost
fi

status=0
# Our options come first: whatever follows the user's `--` is a call.
"$program" "$command" "${options[@]}" "${arguments[@]}" || status=$?
printf 'directory=%s\nstatus=%s\n' "$directory" "$status" >>"$GITHUB_OUTPUT"
exit "$status"
