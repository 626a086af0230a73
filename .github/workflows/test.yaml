name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    name: Kubernetes ${{ matrix.kubernetes }}, Python ${{ matrix.python }}
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        include:
          - {kubernetes: "1.30", python: "3.11"}
          - {kubernetes: "1.34", python: "3.14"}
    env:
      GRANTKEEPER_KUBERNETES: ${{ matrix.kubernetes }}
      # Nothing may need a compiler.
      CC: /bin/false
    steps:
      - uses: actions/checkout@v4
        # The upgrade tests install the last release from its commit.
        with: {persist-credentials: false, fetch-depth: 0}
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - name: Install promtool
        run: sudo apt-get update && sudo apt-get install --yes --no-install-recommends prometheus
      - run: make test

  image:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
        with: {persist-credentials: false}
      - name: Install bubblewrap, and let it make user namespaces
        run: |
          sudo apt-get update
          sudo apt-get install --yes bubblewrap
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: make image-test
