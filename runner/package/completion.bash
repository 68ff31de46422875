# shellcheck shell=bash
# Bash completion for callcost. Commands, options, formats and probes are asked of the program itself.

# Offers the lines of standard input that go on from the word being completed.
_callcost_offer() {
    local candidate
    while IFS= read -r candidate; do
        [[ $candidate != "$current"* ]] || COMPREPLY+=("${candidate#"$kept"}")
    done
}

_callcost_offer_words() {
    _callcost_offer < <(printf '%s\n' "$@")
}

# Offers files, after a prefix such as "json:".
_callcost_offer_files() {
    local path
    compopt -o filenames 2>/dev/null
    _callcost_offer < <(compgen -f -- "${current#"$1"}" |
        while IFS= read -r path; do printf '%s%s\n' "$1" "$path"; done)
}

# Listing runs none of a file's code. A --library is left out, since loading one would.
_callcost_ids() {
    local i file=()
    for ((i = 1; i + 2 < ${#words[@]}; i++)); do
        [[ ${words[i]} != -f && ${words[i]} != --file ]] || file=(--file "${words[i + 1]}")
    done
    "$program" list '*' "${file[@]}" --format json 2>/dev/null |
        sed -n 's/^[ {]*"id": "\([A-Za-z0-9_./@+-]*\)".*/\1/p'
}

_callcost_offer_patterns() {
    local ids
    ids=$(_callcost_ids)
    [[ $current == */* ]] || ids=$(tr / '\n' <<<"$ids" | sort -u)
    _callcost_offer <<<"$ids"
}

_callcost_offer_runtimes() {
    _callcost_offer < <(_callcost_ids | cut -d / -f 2 | grep -vxE 'musl|c32' | sort -u | sed "s/$/$1/")
}

# _callcost_offer_value OPTION PREFIX, where the prefix is "--option=" or empty.
_callcost_offer_value() {
    local value=${current#"$2"} choices=()
    case $1 in
    --format) read -ra choices < <(sed '1,/^Formats:/d; /^$/,$d' <<<"$help" | xargs) ;;
    --color) choices=(auto always never) ;;
    --by) choices=(line function package program path syscall) ;;
    --sort) choices=(time count) ;;
    --cpu) choices=(kinds) ;;
    --versus)
        if [[ $value == git:* ]]; then
            _callcost_offer < <(git for-each-ref --format="$2git:%(refname:short)" 2>/dev/null)
        else
            choices=(git: env: under: no-vdso one-cpu seccomp ssbd stibp)
            [[ " git: env: under:" != *" $value"* ]] || compopt -o nospace 2>/dev/null
        fi
        ;;
    -f | --file | --from | --dump | --library) _callcost_offer_files "$2" ;;
    -o | --output) _callcost_offer_files "$2${value%"${value#*:}"}" ;;
    --runtime)
        if [[ $value == *=* ]]; then
            _callcost_offer_files "$2${value%%=*}="
        else
            compopt -o nospace 2>/dev/null
            _callcost_offer_runtimes '='
        fi
        ;;
    esac
    ((${#choices[@]} == 0)) || _callcost_offer_words "${choices[@]/#/$2}"
}

_callcost_takes_value() {
    grep -qE -- "^  (-[a-z], )?$1(, --[a-z-]+)? [A-Z[]" <<<"$help"
}

_callcost_offer_argument() {
    local i position=0
    for ((i = 2; i + 1 < ${#words[@]}; i++)); do
        if [[ ${words[i]} != -* ]]; then
            position=$((position + 1))
        elif _callcost_takes_value "${words[i]}"; then
            i=$((i + 1))
        fi
    done
    case $1:$position in
    run:* | list:* | scale:*) _callcost_offer_patterns ;;
    check:*) if [[ " ${words[*]} " == *" --init "* ]]; then
        _callcost_offer_patterns
    else
        _callcost_offer_files ""
    fi ;;
    compare:* | report:* | ffi:0) _callcost_offer_files "" ;;
    trace:* | profile:*) _callcost_offer_words -- ;;
    eval:0) _callcost_offer_runtimes "" ;;
    esac
}

# After --, the name of a program, and then files.
_callcost_offer_command() {
    if [[ $previous == -- && $current != */* ]]; then
        _callcost_offer < <(compgen -c -- "$current" | sort -u)
    else
        _callcost_offer_files ""
    fi
}

_callcost() {
    local program=${1/#\~\//$HOME/} line=${COMP_LINE:0:COMP_POINT} words
    local current previous kept commands command=run help=
    COMPREPLY=()
    # Readline also splits words at = : and @, and replaces only what follows the last of them.
    # shellcheck disable=SC2162 # A backslash before a space has to join.
    read -a words <<<"${line}x"
    words[-1]=${words[-1]%x}
    current=${words[-1]}
    previous=${words[-2]}
    kept=${current%"${2//\\/}"}

    commands=$("$program" --help 2>/dev/null | sed -n '/^Commands/,/^$/s/^  \([a-z]*\) .*/\1/p')
    if ((${#words[@]} > 2)) && grep -qxF -- "${words[1]}" <<<"$commands"; then
        command=${words[1]}
    fi
    help=$("$program" "$command" --help 2>/dev/null | sed -n '/^Options:/,/^Examples:/p')

    if [[ $command =~ ^(trace|profile|check)$ && " ${words[*]:0:${#words[@]}-1} " == *" -- "* ]]; then
        _callcost_offer_command
    elif [[ $previous =~ ^-[a-z-]+$ ]] && _callcost_takes_value "$previous"; then
        _callcost_offer_value "$previous" ""
    elif [[ $current == --*=* ]]; then
        _callcost_offer_value "${current%%=*}" "${current%%=*}="
    elif [[ $current == -* ]]; then
        _callcost_offer < <(sed -n 's/^  \(-[a-z], \)\{0,1\}\(--[a-z-]*\).*/\2/p' <<<"$help")
        ((${#words[@]} > 2)) || _callcost_offer_words --version
    else
        ((${#words[@]} > 2)) || _callcost_offer <<<"$commands"
        _callcost_offer_argument "$command"
    fi
}

complete -F _callcost callcost
