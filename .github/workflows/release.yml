# A tag vVERSION builds, tests and packages Wield, and leaves a draft release. Started by hand, it
# does the same on any branch, but for the draft. Only a start by hand on the tag, with "publish"
# ticked, makes anything public. See docs/install.md.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:
    inputs:
      publish:
        description: Publish this tag's draft to npm, crates.io and GitHub
        type: boolean
        default: false

permissions:
  contents: read

concurrency: release-${{ github.ref }}

defaults:
  run:
    shell: bash

jobs:
  build:
    if: ${{ !inputs.publish }}
    strategy:
      fail-fast: false
      matrix:
        include:
          # On Ubuntu 22.04, since a program needs the glibc that it was built with.
          - { platform: linux-x64, runner: ubuntu-24.04, container: "buildpack-deps:jammy" }
          - { platform: linux-arm64, runner: ubuntu-24.04-arm, container: "buildpack-deps:jammy" }
          - { platform: darwin-arm64, runner: macos-15 }
          - { platform: darwin-x64, runner: macos-15-intel }
          # So that it needs no Visual C++ runtime.
          - { platform: win32-x64, runner: windows-2025, flags: -C target-feature=+crt-static }
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    steps:
      - uses: actions/checkout@v6
        with: { persist-credentials: false }
      - uses: ./.github/actions/rust
      - run: cargo build --release --locked --bin wield
        env:
          RUSTFLAGS: ${{ matrix.flags }}
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.platform }}
          path: target/release/wield${{ runner.os == 'Windows' && '.exe' || '' }}
          if-no-files-found: error

  test:
    if: ${{ !inputs.publish }}
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, macos-15, windows-2025]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v6
        with: { persist-credentials: false }
      - uses: ./.github/actions/rust
      - uses: actions/setup-node@v6
        with: { node-version: 24 }
      - run: npm ci --ignore-scripts
      - name: Let Chromium have its sandbox
        if: runner.os == 'Linux'
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - name: Add the second loopback address that two tests listen on
        if: runner.os == 'macOS'
        run: sudo ifconfig lo0 alias 127.0.0.2 up
      - run: cargo build --release --locked --workspace --bins --tests
      # With CI set, the tests that need WIELD_TEST_DATA would fail instead of skipping.
      - run: env -u CI cargo test --release --locked --workspace --no-fail-fast
      - run: node --test tests/platform.test.js
        env:
          BIN_DIR: ${{ github.workspace }}/target/release

  package:
    needs: build
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v6
        with: { persist-credentials: false }
      - uses: ./.github/actions/rust
      - uses: actions/setup-node@v6
        with: { node-version: 24 }
      - uses: actions/download-artifact@v8
        with:
          pattern: "*-*64"
          path: ${{ runner.temp }}/programs
      - run: scripts/package --programs "$RUNNER_TEMP/programs"
      - name: Build from the packaged crates
        run: cargo package --workspace --locked
      - uses: actions/upload-artifact@v7
        with: { name: packages, path: dist, if-no-files-found: error }

  npx:
    needs: package
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v6
        with: { persist-credentials: false }
      - uses: actions/setup-node@v6
        with: { node-version: 24 }
      - uses: actions/download-artifact@v8
        with: { name: packages, path: dist }
      - run: npm ci --ignore-scripts
      - run: node --test tests/installs/npx.test.js
        env:
          WIELD_PACKAGES: dist

  draft:
    if: github.event_name == 'push'
    needs: [test, npx]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with: { name: packages, path: dist }
      - name: Check that the tag is the version in Cargo.toml
        run: ls "dist/wield-${GITHUB_REF_NAME#v}.crate"
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}

  publish:
    if: inputs.publish
    runs-on: ubuntu-24.04
    # Holds the two tokens, and can ask for a reviewer.
    environment: publish
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v6
        with: { persist-credentials: false }
      - uses: ./.github/actions/rust
      - uses: actions/setup-node@v6
        with: { node-version: 24, registry-url: "https://registry.npmjs.org" }
      - name: Take the draft's files, which are the tested ones
        run: |
          [[ $GITHUB_REF_TYPE == tag ]] || { echo "Start this on the release's tag."; exit 1; }
          gh release download "$GITHUB_REF_NAME" --dir dist
          cd dist && sha256sum --check SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
      # Both skip what is there already, so that a run which failed halfway can be repeated.
      - name: Publish to npm, the launcher last
        run: |
          version=${GITHUB_REF_NAME#v}
          [[ $version == *-* ]] && tag=next || tag=latest
          for file in dist/wield-mcp-*-*64-"$version".tgz "dist/wield-mcp-$version.tgz"; do
            name=$(basename "$file" "-$version.tgz")
            published=$(npm view "$name@$version" dist.shasum 2>/dev/null || true)
            [[ $published == "$(sha1sum "$file" | cut -c -40)" ]] || npm publish --tag "$tag" "./$file"
          done
        env:
          NODE_AUTH_TOKEN: ${{ secrets.NPM_TOKEN }}
      - name: Publish to crates.io
        run: |
          version=${GITHUB_REF_NAME#v}
          # After five new crates, crates.io takes one each ten minutes.
          for _ in dist/*.crate; do
            missing=()
            for file in dist/*.crate; do
              name=$(basename "$file" "-$version.crate")
              cargo info --registry crates-io "$name@$version" &>/dev/null || missing+=(--package "$name")
            done
            ((${#missing[@]} > 0)) || exit 0
            cargo publish --locked --no-verify "${missing[@]}" 2>&1 | tee "$RUNNER_TEMP/said" && exit 0
            grep --quiet 'Too Many Requests' "$RUNNER_TEMP/said"
            sleep 610
          done
          exit 1
        env:
          CARGO_REGISTRY_TOKEN: ${{ secrets.CARGO_REGISTRY_TOKEN }}
      - run: gh release edit "$GITHUB_REF_NAME" --draft=false
        env:
          GH_TOKEN: ${{ github.token }}
