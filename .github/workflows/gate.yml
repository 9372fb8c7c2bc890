name: gate

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: gate-${{ github.ref }}
  cancel-in-progress: true

jobs:
  regression:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./.github/actions/make
        with:
          name: shard-${{ matrix.shard }}
          arguments: gate STEPS=regression SHARD=${{ matrix.shard }}/4

  coverage:
    needs: regression
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
          fetch-depth: 0
      - uses: actions/download-artifact@v8
        with:
          pattern: shard-*
          merge-multiple: true
          path: build
      - uses: ./.github/actions/make
        with:
          name: coverage
          arguments: gate STEPS=coverage BASE=${{ github.event.pull_request.base.sha }}

  others:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        part: [lint, checks, area]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./.github/actions/make
        with:
          name: ${{ matrix.part }}
          arguments: gate STEPS=${{ matrix.part }}

  # The one check for branch protection to require. A skipped or cancelled job fails it.
  green:
    if: always()
    needs: [regression, coverage, others]
    runs-on: ubuntu-24.04
    steps:
      - env:
          RESULTS: ${{ join(needs.*.result, ' ') }}
        run: test "$RESULTS" = "success success success"
