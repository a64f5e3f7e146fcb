---
# Builds the real Tengines and Paddle Lite on a hosted Arm runner, and proves them on PoCL.
name: upstream

"on":
  workflow_dispatch:

permissions:
  contents: read

env:
  EDGEPROV_CACHE: /tmp/edgeprov

jobs:
  # Paddle Lite's opt is published for x86-64 only.
  models:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: astral-sh/setup-uv@v6
      - run: uv run --locked edgeprov models --inventory tests/upstream/hosts.yml --board paddle-lite
      - uses: actions/upload-artifact@v4
        with:
          name: models
          path: /tmp/edgeprov/builds

  engines:
    needs: models
    runs-on: ubuntu-24.04-arm
    timeout-minutes: 300
    strategy:
      fail-fast: false
      matrix:
        case: [tengine, tengine-lite, tengine-lite-opencl, paddle-lite, paddle-lite-full]
    steps:
      - uses: actions/checkout@v4
      - uses: astral-sh/setup-uv@v6
      - uses: actions/download-artifact@v4
        with:
          name: models
          path: /tmp/edgeprov/builds
      - name: Let the virtual board have user namespaces
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: uv run --locked pytest -m upstream -k "[${{ matrix.case }}]"
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: logs-${{ matrix.case }}
          path: /tmp/edgeprov/logs
