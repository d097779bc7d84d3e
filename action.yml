name: relproof
description: Verify, prove or promote a published container release
branding: {icon: shield, color: green}

inputs:
  command:
    description: verify, prove, promote or audit
    default: verify
  ref:
    description: The image, as HOST/PATH:TAG or HOST/PATH@DIGEST. Leave it out to verify a chart alone.
    default: ""
  args:
    description: More options, split at white space. Quotes are honoured, and nothing is expanded.
    default: ""
  report:
    description: Where the JSON report is written
    default: relproof-report.json
  tools:
    description: The programs to download, unless the runner has a version that will do
    default: helm kind cosign kubectl
  token:
    description: For the policy's `ci` rules. It needs to read contents, actions, checks, statuses and pull requests.
    default: ${{ github.token }}

outputs:
  verdict:
    description: accepted, rejected or incomplete
    value: ${{ steps.relproof.outputs.verdict }}
  digest:
    description: The digest that was verified
    value: ${{ steps.relproof.outputs.digest }}

runs:
  using: composite
  steps:
    - id: install
      shell: bash
      env:
        INPUT_TOOLS: ${{ inputs.tools }}
        # In a composite action, this is empty anywhere but under `env`.
        ACTION_REPOSITORY: ${{ github.action_repository }}
      run: bash "$GITHUB_ACTION_PATH/action/install.sh"
    - if: steps.install.outputs.unreleased == 'true'
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.install.outputs.folder }}
        key: ${{ steps.install.outputs.cache-key }}
    - id: compile
      if: steps.install.outputs.unreleased == 'true'
      shell: bash
      env:
        FOLDER: ${{ steps.install.outputs.folder }}
      run: bash "$GITHUB_ACTION_PATH/action/compile.sh" "$FOLDER"
    # Saved now, since a rejected release fails the job, and a failed job saves nothing at its end.
    - if: steps.compile.outputs.compiled == 'true'
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.install.outputs.folder }}
        key: ${{ steps.install.outputs.cache-key }}
    - id: relproof
      shell: bash
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_REF: ${{ inputs.ref }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_REPORT: ${{ inputs.report }}
        GITHUB_TOKEN: ${{ inputs.token }}
      run: exec bash "$GITHUB_ACTION_PATH/action/run.sh"
