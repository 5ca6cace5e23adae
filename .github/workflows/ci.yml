name: CI

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: true

jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v5
        with:
          # ci/semver needs the commit of the last release.
          fetch-depth: 0
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - uses: actions/cache@v4
        with:
          path: ~/.cache/curfew
          key: tools-${{ runner.os }}-${{ hashFiles('ci/*') }}
      # Ubuntu forbids the namespaces of the full sandbox, whose tests would then be skipped.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: findings
          path: target/campaign/short/merged
          if-no-files-found: ignore
