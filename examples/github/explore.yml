# Explores a service with its client and its database, in four shards. Copy it to .github/workflows.
name: Shutdown

on: [pull_request]

permissions:
  contents: read

jobs:
  explore:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      # Check out, build your service and install curfew here.
      - run: sudo apt-get install -y redis-server
      # Ubuntu forbids the namespaces of curfew's full sandbox.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: |
          curfew explore --shard ${{ matrix.shard }}/${{ strategy.job-total }} \
            --junit explore.xml --html explore.html \
            --with redis-server --client ./three-orders.sh --check ./all-stored.sh -- ./start.sh
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: explore-${{ matrix.shard }}
          path: explore.*
