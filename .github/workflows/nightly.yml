name: Nightly

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  script:
    runs-on: ubuntu-latest
    timeout-minutes: 300
    container:
      # Several scripts unpack Debian's packages.
      image: rust:1-bookworm
      # The full sandbox of `explore` needs namespaces, which a default container forbids.
      options: --init --privileged
    strategy:
      fail-fast: false
      matrix:
        command:
          - .ci/run
          - ci/aim
          - ci/aim --fresh "$GITHUB_RUN_NUMBER"
          - ci/bench
          - ci/conform-jdks
          - ci/dialect-bounds
          - ci/explore --all
          - ci/explore --races
          - ci/explore --thorough
          - ci/explore-java
          - ci/explore-published
          - ci/faults
          - ci/ignored
          - ci/install
          - ci/mutants --jobs 2
          - ci/proofs --full
          - ci/python
          - ci/runtimes --all
          - ci/servers bugs
          - ci/servers fixes
          - ci/servers lint
          - ci/stand-ins
          - ci/storm
          - ci/survey
          - ci/survey confirm
          - ci/targets
    steps:
      - uses: actions/checkout@v5
        with:
          # ci/semver needs the commit of the last release.
          fetch-depth: 0
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - run: |
          git config --global --add safe.directory "$PWD"
          rustup component add clippy rustfmt
          apt-get update -qq
          apt-get install -qq -y python3-venv
      - run: ${{ matrix.command }}

  shard:
    runs-on: ubuntu-latest
    timeout-minutes: 80
    env:
      CARGO_PROFILE: release
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/cache/restore@v4
        with:
          path: target/campaign/corpus
          key: corpus-${{ github.run_id }}
          restore-keys: corpus-
      - run: ci/campaign shard ${{ matrix.shard }}/${{ strategy.job-total }} --time 1h --seed ${{ github.run_id }}
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: shard-${{ matrix.shard }}
          path: target/campaign/shards
          overwrite: true

  merge:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    timeout-minutes: 20
    env:
      CARGO_PROFILE: release
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v5
        with:
          pattern: shard-*
          path: target/campaign/shards
          merge-multiple: true
      - run: ci/campaign merge
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: findings
          path: target/campaign/merged
          overwrite: true
      - uses: actions/cache/save@v4
        if: always()
        with:
          path: target/campaign/corpus
          key: corpus-${{ github.run_id }}-${{ github.run_attempt }}

  fuzz-target:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        target: [scenario_parser, trace_parser, schedule]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/cache@v4
        with:
          path: tests/fuzz/corpus
          key: libfuzzer-${{ matrix.target }}-${{ github.run_id }}
          restore-keys: libfuzzer-${{ matrix.target }}-
      - run: ci/fuzz-targets 600 ${{ matrix.target }}
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: crash-${{ matrix.target }}
          path: tests/fuzz/artifacts
          overwrite: true
