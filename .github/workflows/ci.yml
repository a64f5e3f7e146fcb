---
# Runs every check and test.
name: ci

"on":
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0  # The tests of upgrades run earlier releases from git's history.
      - uses: astral-sh/setup-uv@v6
      - name: Let the virtual board have user namespaces
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run
