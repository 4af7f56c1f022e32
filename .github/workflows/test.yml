name: Test

on:
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        node: [20, 24]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: ${{ matrix.node }}
          cache: npm
      - run: npm ci
      # Several tests need a POSIX system's signals and permissions.
      - if: runner.os == 'Windows'
        run: npm start && npx vitest run apps/cli/test/portable
        shell: cmd
      - if: runner.os != 'Windows'
        run: npm test
        env:
          # The reference scans are not in the repository. With CI set, their tests fail and do not skip.
          CI: ''
