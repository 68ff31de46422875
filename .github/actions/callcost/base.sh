#!/usr/bin/env bash
# Prints the revision that the action's base stands for. action.yml describes the variables.
#
# Neither the target branch nor the event's base.sha need be what the checked-out code was built on:
# the branch moves on, and base.sha lags behind it. Any other base is meant as it is written.
# shellcheck source=.github/actions/callcost/fetch.sh
source "$(dirname "${BASH_SOURCE[0]}")/fetch.sh"

target=${CALLCOST_TARGET_BRANCH#refs/heads/}

names_the_target() {
    [[ -n $target ]] || return
    case $1 in
    "$CALLCOST_TARGET_SHA" | "$target" | "origin/$target") ;;
    "refs/heads/$target" | "refs/remotes/origin/$target") ;;
    *) return 1 ;;
    esac
}

# Prints the first parent of the pull request's merge commit, if that is checked out, or lies under
# commits that the job has made. The commit's own text is read, since a shallow clone hides parents.
merged_parent() {
    local commit text parents
    for commit in $(git rev-list --first-parent --max-count=20 HEAD); do
        [[ $commit != "$CALLCOST_HEAD_SHA" ]] || break
        text=$(git cat-file commit "$commit")
        mapfile -t parents < <(sed -n '/^$/q; s/^parent //p' <<<"$text")
        # The subject is GitHub's. It tells a merge of a later or earlier push than the event's.
        if ((${#parents[@]} == 2)) && [[ ${parents[1]} == "$CALLCOST_HEAD_SHA" ||
            $text == *$'\n\n'"Merge ${parents[1]} into ${parents[0]}"* ]]; then
            printf '%s\n' "${parents[0]}"
            return
        fi
    done
    return 1
}

# Prints the newest commit that HEAD shares with any of these. While history is cut off on either
# side of it, git may find an older one or none.
merge_base() {
    local tip cut
    for tip; do
        fetch_commit "$tip" || return
        while cut=$(git rev-list "HEAD...$tip" | grep -Fx -f <(shallow_commits)); do
            # The second try is for a HEAD that is newer than the event's.
            # shellcheck disable=SC2086 # They are hashes.
            deepen "$CALLCOST_HEAD_SHA" "$tip" || deepen "$CALLCOST_HEAD_SHA" $cut || return
        done
    done
    git merge-base HEAD "$@"
}

target_tip() {
    git ls-remote --exit-code origin "refs/heads/$target" 2>/dev/null | cut -f1 ||
        commit_of "origin/$target"
}

built_on() {
    local found tip
    if [[ -z $CALLCOST_HEAD_SHA ]]; then # a merge queue, whose base_sha is exact
        found=$CALLCOST_TARGET_SHA
    elif ! found=$(merged_parent); then
        tip=$(target_tip) || tip=$CALLCOST_TARGET_SHA
        found=$(merge_base "$CALLCOST_TARGET_SHA" "$tip") || return
        if [[ $found == "$(commit_of HEAD)" ]]; then
            # HEAD is on the target: it has been merged since, or the job checked out the target.
            [[ $found == "$CALLCOST_HEAD_SHA" ]] || return 0
            found=$(merge_base "$CALLCOST_TARGET_SHA") || return
        fi
    fi
    fetch_commit "$found" && printf '%s\n' "$found"
}

found=""
if names_the_target "$1" && ! found=$(built_on); then
    echo "::warning title=callcost::The commit that this change was built on can't be fetched, so" \
        "base is taken as it is written. Changes of the target branch may count as this one's." >&2
fi
printf '%s\n' "${found:-$1}"
