# Runs .ci/run. For a tag such as v0.2.0, it then builds the packages and attaches them.
name: CI

on:
  push:
    branches: [main]
    tags: ['v[0-9]*']
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    # The runner's own MySQL would keep MariaDB from being installed.
    container:
      image: rust:1-bookworm
      # The tests crash servers, whose orphans an init process must collect.
      options: --init --shm-size=2g
    steps:
      - uses: actions/checkout@v6
        with:
          # The upgrade tests build each earlier release from its commit.
          fetch-depth: 0
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - name: Prepare the container
        run: |
          git config --global --add safe.directory '*'
          rustup component add clippy rustfmt
      - run: .ci/run

  packages:
    if: github.ref_type == 'tag'
    needs: ci
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    # Debian 12 has an older C library than the runner, so that the packages run on more systems.
    container: rust:1-bookworm
    strategy:
      matrix:
        postgres: [14, 15, 16, 17, 18, 19]
    env:
      MAJOR: ${{ matrix.postgres }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: |
          rustup component add rustfmt
          scripts/setup server
          pg_config=$(scripts/pg-config-of "$MAJOR")
          make package PG_CONFIG="$pg_config"
      - uses: actions/upload-artifact@v6
        with:
          name: packages-${{ matrix.postgres }}
          path: target/dist
          if-no-files-found: error

  aarch64:
    if: github.ref_type == 'tag'
    needs: ci
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    container:
      image: rust:1-bookworm
      options: --init
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: |
          rustup component add rustfmt
          make test-aarch64

  docker:
    if: github.ref_type == 'tag'
    needs: ci
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: docker build .

  release:
    if: github.ref_type == 'tag'
    needs: [packages, aarch64, docker]
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Pack the source
        run: |
          make dist
          if [[ ! -e target/dist/pg_idgen-${GITHUB_REF_NAME#v}.zip ]]; then
            echo "::error::The tag $GITHUB_REF_NAME does not name the version in Cargo.toml."
            exit 1
          fi
      - uses: actions/download-artifact@v7
        with:
          pattern: packages-*
          path: target/artifacts
      - name: Attach the packages
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          # Each version's job made its .deb, RPM and tarball. It also made the files for MySQL, plain
          # SQL and pg_tle, which are the same for all versions. One of each is kept.
          find target/artifacts -type f -exec cp {} target/dist \;
          (cd target/dist && sha256sum -- * >../SHA256SUMS)
          files=(target/dist/* target/SHA256SUMS)
          if gh release view "$GITHUB_REF_NAME" >/dev/null 2>&1; then
            gh release upload --clobber "$GITHUB_REF_NAME" "${files[@]}"
          else
            awk -v version="${GITHUB_REF_NAME#v}" '/^## / { here = $2 == version; next } here' \
              CHANGELOG.md >target/notes.md
            gh release create --verify-tag --notes-file target/notes.md "$GITHUB_REF_NAME" "${files[@]}"
          fi
