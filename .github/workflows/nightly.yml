name: nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  nightly:
    runs-on: ubuntu-24.04
    timeout-minutes: 360
    strategy:
      fail-fast: false
      matrix:
        target: [nightly-verilator, nightly-icarus, mutate]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      # Chromium comes with the runner's image, but has no usable sandbox there. The tests open
      # only their own local pages, and go without it when CI is set.
      - run: sudo apt-get update && sudo apt-get install --yes ghdl gtkwave tcl xvfb
      - uses: ./.github/actions/make
        with:
          name: ${{ matrix.target }}
          arguments: ${{ matrix.target }} SEED=${{ github.run_number }}
