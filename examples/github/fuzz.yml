# A nightly campaign against your own runtime, in four shards. Copy it to .github/workflows.
name: Fuzz

on:
  schedule:
    - cron: "17 3 * * *"

permissions:
  contents: read

jobs:
  shard:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      # Check out, build ./adapter and install curfew here.
      - uses: actions/cache/restore@v4
        with:
          path: merged/corpus
          key: corpus-${{ github.run_id }}
          restore-keys: corpus-
      - run: |
          if [ -d merged/corpus ]; then start=(--corpus merged/corpus); fi
          curfew fuzz --time 30m --seed ${{ github.run_id }} --dialect jdk25 "${start[@]}" \
            --shard ${{ matrix.shard }}/4 --out shards/${{ matrix.shard }} -- ./adapter
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: shard-${{ matrix.shard }}
          path: shards
  merge:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      # Install curfew here.
      - uses: actions/download-artifact@v5
        with:
          pattern: shard-*
          path: shards
          merge-multiple: true
      - run: curfew fuzz merge shards/* --out merged --markdown "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: findings
          path: merged
      - uses: actions/cache/save@v4
        if: always()
        with:
          path: merged/corpus
          key: corpus-${{ github.run_id }}-${{ github.run_attempt }}
