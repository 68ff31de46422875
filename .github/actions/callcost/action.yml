name: callcost
description: >-
  Times calls and counts their system calls. Results go to the job summary, and a broken rule
  becomes an annotation on its line.
inputs:
  args:
    description: >-
      The arguments for callcost. One line is split at its spaces; of several lines, each is one
      argument. No shell reads them.
    default: check
  base:
    description: >-
      A branch, tag or commit to measure beside the working tree. A count that rose against it fails
      `check`. A pull request's target, by name or as base.sha, stands for the commit that the
      checked-out code was built on. What the clone lacks of it is fetched.
    default: ""
  label:
    description: The report's name in comparisons and merges. Only a step that measures uses it.
    default: ""
  working-directory:
    description: Where callcost runs.
    default: .
  output-directory:
    description: Where report.json, junit.xml and index.html go, from the working directory.
    default: callcost-results
  program:
    description: An installed callcost. Without one, the action builds its own.
    default: ""
outputs:
  directory:
    description: The absolute path of the output directory.
    value: ${{ steps.callcost.outputs.directory }}
  status:
    description: callcost's exit status, which is also the step's.
    value: ${{ steps.callcost.outputs.status }}
runs:
  using: composite
  steps:
    - id: callcost
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      # Inputs travel as variables: pasted into the script, they would be run as code.
      env:
        CALLCOST_ARGS: ${{ inputs.args }}
        CALLCOST_BASE: ${{ inputs.base }}
        CALLCOST_LABEL: ${{ inputs.label }}
        CALLCOST_OUTPUT: ${{ inputs.output-directory }}
        CALLCOST_PROGRAM: ${{ inputs.program }}
        # What a pull request or a merge queue is to be merged into, and the pull request's own tip.
        CALLCOST_TARGET_BRANCH: >-
          ${{ github.event.pull_request.base.ref || github.event.merge_group.base_ref }}
        CALLCOST_TARGET_SHA: >-
          ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
        CALLCOST_HEAD_SHA: ${{ github.event.pull_request.head.sha }}
      run: bash "$GITHUB_ACTION_PATH/run.sh"
