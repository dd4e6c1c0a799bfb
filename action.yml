# SPDX-License-Identifier: GPL-2.0-or-later
#
# A composite action for GitHub. See docs/installing.rst.
name: vpmu gate
description: Profile a command exactly, and fail if it has grown past a limit.

inputs:
  command:
    description: The shell command to profile.
    required: true
  baseline:
    description: The folder of an earlier profile. Without it there is no gate.
    default: ''
  limits:
    description: Words of the form EVENT=N%, for a run that has a baseline.
    default: instructions=1%
  output:
    description: The folder for this profile.
    default: vpmu-profile
  options:
    description: More options for vpmu-profile, split at spaces.
    default: --user

runs:
  using: composite
  steps:
    - name: Identify this version of vpmu
      id: source
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        sum=$(find hw include patches qapi scripts target -name __pycache__ \
            -prune -o -type f -print0 | LC_ALL=C sort -z | xargs -0 sha256sum |
            sha256sum)
        echo "sum=${sum%% *}" >>"$GITHUB_OUTPUT"

    - name: Restore the tarball
      id: cache
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/vpmu.tar.gz
        key: vpmu-${{ runner.arch }}-${{ steps.source.outputs.sum }}

    - name: Build it if need be, and unpack it
      shell: bash
      run: |
        cd "$RUNNER_TEMP"
        test -e vpmu.tar.gz || VPMU_BUILD_DIR=$PWD/vpmu-build \
            "$GITHUB_ACTION_PATH/scripts/package" vpmu.tar.gz
        if ! test -e vpmu; then
          mkdir vpmu
          tar -xzf vpmu.tar.gz -C vpmu --strip-components=1
          echo "$PWD/vpmu/bin" >>"$GITHUB_PATH"
        fi

    # Now, since a job whose gate has failed would save nothing at its end.
    - name: Save the tarball
      if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/vpmu.tar.gz
        key: ${{ steps.cache.outputs.cache-primary-key }}

    - name: Profile the command
      shell: bash
      env:
        COMMAND: ${{ inputs.command }}
        BASELINE: ${{ inputs.baseline }}
        LIMITS: ${{ inputs.limits }}
        OUTPUT: ${{ inputs.output }}
        OPTIONS: ${{ inputs.options }}
      run: |
        read -r -a options <<<"${OPTIONS//$'\n'/ }"
        if test -n "$BASELINE"; then
          read -r -a limits <<<"${LIMITS//$'\n'/ }"
          options+=("--baseline=$BASELINE" "${limits[@]/#/--limit=}")
        fi
        status=0
        "$RUNNER_TEMP/vpmu/bin/vpmu-profile" "${options[@]}" -o "$OUTPUT" -- \
            sh -c "$COMMAND" </dev/null || status=$?
        if test -e "$OUTPUT/summary.md"; then
          cat "$OUTPUT/summary.md" >>"$GITHUB_STEP_SUMMARY"
        fi
        exit "$status"
