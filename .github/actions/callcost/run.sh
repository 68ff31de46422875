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

finish() {
    printf 'directory=%s\nstatus=%s\n' "$directory" "$1" >>"$GITHUB_OUTPUT"
    exit "$1"
}

mkdir -p -- "$CALLCOST_OUTPUT"
directory=$(realpath -- "$CALLCOST_OUTPUT")
options=()
[[ -z $label ]] || options=(--label "$label")
for file in "${files[@]/#/"$directory"/}"; do
    # If this step fails, an earlier step's file must not pass for its result.
    is_input "$file" || rm -f -- "$file"
    options+=(-o "$file")
done

# The event's `before` is all zeros for the first push of a branch.
if [[ $base =~ ^0{40,}$ ]]; then
    echo "::notice title=callcost::A new branch has no base to be measured against." >&2
elif [[ -n $base ]]; then
    base=$(bash "$GITHUB_ACTION_PATH/base.sh" "$base")
    if ! base=$(bash "$GITHUB_ACTION_PATH/fetch.sh" "$base"); then
        echo "::error title=callcost::The base can't be fetched; the log says which part. For a" \
            "private repository, actions/checkout has to keep its credentials (persist-credentials)." >&2
        finish 2
    fi
    options+=(--versus "git:$base")
fi

program=$CALLCOST_PROGRAM
if [[ -z $program ]]; then
    root=$(cd "$GITHUB_ACTION_PATH/../../.." && pwd)
    "$root/dev" build
    program=$root/build/callcost
fi

# Our options come first: whatever follows the user's `--` is a call.
"$program" "$command" "${options[@]}" "${arguments[@]}" || finish $?
finish 0
