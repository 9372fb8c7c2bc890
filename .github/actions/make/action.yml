name: make
description: Runs one target with the tools and builds cached, and keeps what it reports.
inputs:
  arguments:
    description: What follows `make`
    required: true
  name:
    description: Names this job's cache and artifact
    required: true
runs:
  using: composite
  steps:
    - uses: actions/setup-python@v6
      with:
        python-version: "3.11"
        cache: pip
    # Builds are named by their content, so an older cache is never stale, only less useful.
    - uses: actions/cache@v5
      with:
        # A listed folder is archived whole, so an exclusion works only among listed entries.
        path: |
          ~/.cache/goldgate/*
          !~/.cache/goldgate/downloads
        key: goldgate-${{ inputs.name }}-${{ github.sha }}
        restore-keys: goldgate-${{ inputs.name }}-
    - shell: bash
      env:
        ARGUMENTS: ${{ inputs.arguments }}
      run: make $ARGUMENTS
    - if: always()
      shell: bash
      run: find build -maxdepth 2 -name summary.md -exec cat {} + >> "$GITHUB_STEP_SUMMARY"
    - if: always()
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.name }}
        path: |
          build/gate
          !build/gate/unused-counts/**
          build/mutate/summary.md
          build/*.xml
