# Tests, and builds the gems as artifacts. It publishes nothing.
name: Build

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-latest]
        ruby: ["3.2", "4.0"]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: ruby/setup-ruby@v1
        with:
          ruby-version: ${{ matrix.ruby }}
      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install -y fish fzf libclang-18-dev zsh
      - if: runner.os == 'Linux'
        uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - if: runner.os == 'Linux'
        name: Fetch DuckDB
        run: sudo ln -s "$(tools/fetch duckdb duckdb-cli)/bin/duckdb" /usr/local/bin/duckdb
      - name: Fetch the MCP clients
        run: |
          clients=$(tools/mcp_clients)
          echo "MCP_CLIENTS=$clients" >> "$GITHUB_ENV"
      - run: bin/test
      - run: rake build verify:source verify:git
      - if: matrix.os == 'ubuntu-24.04' && matrix.ruby == '4.0'
        uses: actions/upload-artifact@v4
        with:
          name: gem-source
          path: pkg/*.gem

  # Most of the Ruby suite forks, or uses Unix permissions or a pseudo-terminal. These tests do not.
  test-windows:
    runs-on: windows-2025
    steps:
      - run: git config --global core.autocrlf false && git config --global core.longpaths true
      - uses: actions/checkout@v4
      - run: rustup target add x86_64-pc-windows-gnu
      - uses: ./.github/actions/compile
        with: { ruby: "4.0" }
      - run: cargo test --locked -p agent_sessions_core
      - run: ruby -S rake test "TEST=test/{samples,api/values,api/path_rules,queries/windows_projects}_test.rb"
      - run: ruby -S rake build verify:source

  # The images are old enough that the Linux libraries load on glibc 2.34 and later.
  precompiled:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-22.04, ubuntu-22.04-arm, macos-15-intel, macos-15, windows-2022]
    runs-on: ${{ matrix.os }}
    env:
      MACOSX_DEPLOYMENT_TARGET: "11.0"
    steps:
      - run: git config --global core.autocrlf false && git config --global core.longpaths true
      - uses: actions/checkout@v4
      - if: runner.os == 'Linux'
        name: Fetch a libclang that reads Ruby 4.0's headers
        uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - if: runner.os == 'Linux'
        uses: ruby/setup-ruby@v1
        with: { ruby-version: "4.0" }
      - if: runner.os == 'Linux'
        run: ruby -r ./tools/toolchain -e 'Toolchain.fetch_libclang or abort'
      - if: runner.os == 'Windows'
        run: rustup target add x86_64-pc-windows-gnu
      - uses: ./.github/actions/compile
        with: { ruby: "3.2" }
      - uses: ./.github/actions/compile
        with: { ruby: "3.3" }
      - uses: ./.github/actions/compile
        with: { ruby: "3.4" }
      - uses: ./.github/actions/compile
        with: { ruby: "4.0" }
      - run: ruby -S rake native:package
      - uses: ./.github/actions/install
        with: { ruby: "3.2" }
      - uses: ./.github/actions/install
        with: { ruby: "3.3" }
      - uses: ./.github/actions/install
        with: { ruby: "3.4" }
      - uses: ./.github/actions/install
        with: { ruby: "4.0" }
      - uses: actions/upload-artifact@v4
        with:
          name: gem-${{ matrix.os }}
          path: pkg/*.gem

  precompiled-musl:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - run: |
          in_alpine() {
            docker run --rm --volume "$PWD:/gem" --workdir /gem "ruby:$1-alpine" sh -ec "
              apk add --no-cache build-base clang-dev clang rustup
              rustup-init -y --profile minimal
              PATH=/root/.cargo/bin:\$PATH rake $2"
          }
          for ruby in 3.2 3.3 3.4; do in_alpine "$ruby" compile; done
          in_alpine 4.0 "compile native:package"
          for ruby in 3.2 3.3 3.4 4.0; do in_alpine "$ruby" "verify:native RUBIES=$ruby"; done
      - uses: actions/upload-artifact@v4
        with:
          name: gem-${{ matrix.os }}-musl
          path: pkg/*.gem
