name: readscope
description: Record what a command reads, and fail the job when that grows
inputs:
  command:
    description: The shell command to record
    required: true
  baseline:
    description: The baseline to hold it to, from `readscope check --update`
  tolerance:
    description: How far figures may grow past the baseline, such as 5%
  max:
    description: Budgets, one on each line, such as total.bytes=5MB
  record-options:
    description: More options for `readscope record`
    default: --stacks
  check-options:
    description: More options for `readscope check`
  working-directory:
    description: Where the command runs, and where the paths above start
    default: .
outputs:
  passed:
    description: Whether the check passed, as true or false
    value: ${{ steps.gate.outputs.passed }}
  trace:
    description: The trace's folder
    value: ${{ steps.gate.outputs.trace }}
runs:
  using: composite
  steps:
    - shell: bash
      run: '"$GITHUB_ACTION_PATH/packaging/action/install"'
    - id: gate
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      run: '"$GITHUB_ACTION_PATH/packaging/action/gate"'
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_TOLERANCE: ${{ inputs.tolerance }}
        INPUT_MAX: ${{ inputs.max }}
        INPUT_RECORD_OPTIONS: ${{ inputs.record-options }}
        INPUT_CHECK_OPTIONS: ${{ inputs.check-options }}
