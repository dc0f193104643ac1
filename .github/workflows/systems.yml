name: Systems

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    name: ${{ matrix.os }}, Node ${{ matrix.node }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-latest, node: 20 }
          - { os: macos-latest, node: 22 }
          - { os: windows-latest, node: 22 }
          - { os: windows-latest, node: 24 }
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: ${{ matrix.node }}
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: npm ci
      - run: npm run demo
      - name: Give the tests a second drive and a share
        if: runner.os == 'Windows'
        shell: pwsh
        run: |
          $folder = New-Item -ItemType Directory "$env:RUNNER_TEMP\shared"
          New-SmbShare -Name shared -Path $folder -FullAccess $env:USERNAME
          "UNREGRET_TEST_FOLDERS=$env:RUNNER_TEMP;\\localhost\shared" >> $env:GITHUB_ENV
      - run: npm run test:systems
      # The other suites set their cases up with bash and GNU's tools.
      - if: runner.os == 'Linux'
        run: npm test
