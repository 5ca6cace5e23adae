# Explores the service of docs/tutorial-service.md, in two shards. Copy it to .github/workflows.
name: Shutdown

on: [pull_request]

permissions:
  contents: read

env:
  # The Git repository that you install curfew from.
  CURFEW_URL: https://example.com/curfew.git

jobs:
  explore:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2]
    steps:
      - uses: actions/checkout@v4
      - run: sudo apt-get update && sudo apt-get install -y redis-server python3-redis
      - run: cargo install --locked --git "$CURFEW_URL" curfew-cli
      # Ubuntu forbids the namespaces of curfew's full sandbox.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: >
          curfew explore --with redis-server --client 'sh client.sh' --check 'sh check.sh'
          --shard ${{ matrix.shard }}/${{ strategy.job-total }} --junit explore.xml --html explore.html
          -- python3 shop.py
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: explore-${{ matrix.shard }}
          path: explore.*
