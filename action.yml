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
    description: The programs to download if the runner lacks them
    default: helm kind cosign kubectl
  token:
    description: For the policy's `ci` rules. It needs to read actions, checks and pull requests.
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
    - shell: bash
      env:
        INPUT_TOOLS: ${{ inputs.tools }}
      run: bash "$GITHUB_ACTION_PATH/action/install.sh"
    - id: relproof
      shell: bash
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_REF: ${{ inputs.ref }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_REPORT: ${{ inputs.report }}
        GITHUB_TOKEN: ${{ inputs.token }}
      run: exec bash "$GITHUB_ACTION_PATH/action/run.sh"
