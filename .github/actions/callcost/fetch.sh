#!/usr/bin/env bash
# Installed as callcost-fetch. callcost itself never fetches, so a CI job runs this first.
set -euo pipefail

usage="usage: callcost-fetch REV

Fetches from origin what \`callcost --versus git:REV\` needs and this clone lacks: the commit, its
files, its Git LFS objects, and the same for each submodule that is checked out. Prints the
revision's name in this clone, such as origin/main for main."

# Left to itself, a partial clone fetches the whole history of any commit that it is asked about.
export GIT_NO_LAZY_FETCH=1 GIT_TERMINAL_PROMPT=0

die() {
    printf 'callcost-fetch: %s\n' "$*" >&2
    exit 2
}

fetch() {
    git fetch --quiet --no-tags --no-recurse-submodules --no-auto-gc "$@"
}

commit_of() {
    git rev-parse --quiet --verify --end-of-options "$1^{commit}" 2>/dev/null
}

is_commit() {
    commit_of "$1" >/dev/null
}

# The commits at which a shallow clone's history is cut off.
shallow_commits() {
    cat "$(git rev-parse --git-path shallow)" 2>/dev/null || true
}

# fetch_tip REMOTE REFSPEC leaves a full clone full, and gives a shallow one no history.
fetch_tip() {
    local depth=()
    [[ -z $(shallow_commits) ]] || depth=(--depth=1)
    fetch "${depth[@]}" -- "$@"
}

fetch_commit() {
    is_commit "$1" || fetch_tip origin "$1"
}

# Fetches more history behind these commits, and fails if there is none. The depth is above HEAD's,
# since a lower one would cut off what the clone has.
deepen() {
    local before depth
    before=$(shallow_commits)
    depth=$((2 * $(git rev-list --count --first-parent --ignore-missing HEAD "$@") + 16))
    [[ -n $before ]] && fetch --depth="$depth" origin "$@" && [[ $(shallow_commits) != "$before" ]]
}

# Prints the name that a branch, tag or commit has in this clone, with any ~N or ^N kept.
fetch_revision() {
    local name=${1%%[~^]*}
    local steps=${1#"$name"} branch=${name#origin/}
    if [[ $name =~ ^[0-9a-f]{40,}$ ]]; then
        fetch_commit "$name" || return
    elif [[ $name == origin/* ]] || ! is_commit "$name"; then
        local refspec=+$branch:refs/remotes/origin/$branch
        name=origin/$branch
        if ! is_commit "$name"; then
            fetch_tip origin "$refspec" || return
        elif [[ $(commit_of "$name") != "$(commit_of HEAD)" ]]; then
            # A runner that keeps its clone has the branch as an earlier job left it.
            fetch origin "$refspec" 2>/dev/null || true
        fi
    fi
    until is_commit "$name$steps"; do
        deepen "$(commit_of "$name")" || return
    done
    printf '%s\n' "$name$steps"
}

missing_objects() {
    git rev-list --objects --no-walk --missing=print "$1" | sed -n 's/^?//p'
}

# A clone without trees learns from the first round which files it lacks.
fetch_files() {
    local missing _
    for _ in trees blobs; do
        missing=$(missing_objects "$1") || return
        [[ -n $missing ]] || return 0
        git -c fetch.negotiationAlgorithm=noop fetch --quiet --no-tags --no-recurse-submodules \
            --no-auto-gc --filter=blob:none --stdin origin <<<"$missing" || return
    done
}

# Fetches the large files that differ at the commit, except those that the job left as pointers.
fetch_large_files() {
    command -v git-lfs >/dev/null || return 0
    git grep --quiet filter=lfs "$1" -- ':(glob)**/.gitattributes' || return 0
    local ours theirs oid mark path patterns=() has_content=false has_pointers=false
    local -A unwanted=()
    ours=$(GIT_NO_LAZY_FETCH=0 git lfs ls-files --long) || return
    theirs=$(git lfs ls-files --long "$1") || return
    while read -r oid mark path; do
        case $mark in
        '*') has_content=true unwanted[$oid]=1 ;;
        -) has_pointers=true unwanted["/$path"]=1 ;;
        esac
    done <<<"$ours"
    while read -r oid mark path; do
        [[ -n $oid && -z ${unwanted[$oid]:-}${unwanted["/$path"]:-} ]] || continue
        # A file that is gone is wanted, unless the job has nothing but pointers.
        [[ -e $path ]] || $has_content || ! $has_pointers || continue
        # A comma would end the pattern, and the others have a meaning in it.
        patterns+=("/${path//[][,*\\ ]/?}")
    done <<<"$theirs"
    local IFS=, first
    for ((first = 0; first < ${#patterns[@]}; first += 200)); do
        git lfs fetch --include="${patterns[*]:first:200}" origin "$1" >&2 || return
    done
}

# submodule_url COMMIT PATH prints where that commit takes the submodule from.
submodule_url() {
    local key url parent
    key=$(git config --blob "$1:.gitmodules" --name-only --fixed-value --get-regexp '\.path$' "$2") &&
        url=$(git config --blob "$1:.gitmodules" "${key%.path}.url") || return
    if [[ $url == ./* || $url == ../* ]]; then
        parent=$(git config remote.origin.url) || return
        parent=${parent%/}
        while [[ $url == ../* ]]; do
            url=${url#../} parent=${parent%/*}
        done
        url=$parent/${url#./}
    fi
    printf '%s\n' "$url"
}

# fetch_contents COMMIT [FOLDER] works in the current repository, which messages call FOLDER.
fetch_contents() {
    local commit=$1 folder=${2:-} entry pinned path url
    local whose="$commit${folder:+ in the submodule ${folder%/}}"
    fetch_files "$commit" || die "can't fetch the files of $whose"
    fetch_large_files "$commit" || die "can't fetch the Git LFS objects of $whose"
    while IFS= read -rd '' -u 3 entry; do
        path=${entry#*$'\t'} pinned=${entry%%$'\t'*} pinned=${pinned##* }
        [[ -e $path/.git ]] || continue
        url=$(submodule_url "$commit" "$path") || url=origin
        (
            cd "./$path"
            # The change may have switched the submodule to another repository.
            fetch_commit "$pinned" 2>/dev/null || GIT_PROTOCOL_FROM_USER=0 fetch_tip "$url" "$pinned" ||
                die "can't fetch $pinned for the submodule $folder$path"
            fetch_contents "$pinned" "$folder$path/"
        ) || exit
    done 3< <(git ls-tree -r -z "$commit" | grep -az '^160000 ')
}

main() {
    if [[ ${1:-} == --help ]]; then
        printf '%s\n' "$usage"
        return
    fi
    [[ $# == 1 && $1 == [^-]* ]] || die "needs one revision; see callcost-fetch --help"
    local top name
    top=$(git rev-parse --show-toplevel) || die "run it in a clone of the project"
    cd "$top"
    name=$(fetch_revision "$1") ||
        die "this clone lacks the revision '$1', and can't fetch it from origin;" \
            "name a branch, a tag or a commit's whole hash"
    fetch_contents "$(commit_of "$name")"
    printf '%s\n' "$name"
}

# base.sh uses the functions.
[[ ${BASH_SOURCE[0]} != "$0" ]] || main "$@"
