# Builds each addon on each platform and packs one tarball for each bundle, ready for `npm publish`.
# A tag also gets a draft release that holds the tarballs.
name: Release

on:
  push:
    tags: ['v*']
  workflow_dispatch:

permissions:
  contents: read

jobs:
  ci:
    uses: ./.github/workflows/ci.yml

  addon:
    name: addon ${{ matrix.platform }}
    strategy:
      fail-fast: false
      matrix:
        include:
          # AlmaLinux 8 has glibc 2.28, the oldest that Node 22 and 24 run on.
          - { platform: linux-x64, os: ubuntu-24.04, container: 'almalinux:8' }
          - { platform: linux-arm64, os: ubuntu-24.04-arm, container: 'almalinux:8' }
          - { platform: darwin-x64, os: macos-15-intel }
          - { platform: darwin-arm64, os: macos-15 }
          # A static runtime spares users the Visual C++ redistributable.
          - { platform: win32-x64, os: windows-2025, rustflags: -Ctarget-feature=+crt-static }
    runs-on: ${{ matrix.os }}
    container: ${{ matrix.container }}
    timeout-minutes: 60
    env:
      RUSTFLAGS: ${{ matrix.rustflags }}
      MACOSX_DEPLOYMENT_TARGET: '11.0'
    steps:
      - if: matrix.container
        run: dnf install -y gcc git tar
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - uses: dtolnay/rust-toolchain@master
        with:
          toolchain: '1.95'
      - run: npm run pack
      - name: Read the recorded sessions with this addon
        shell: bash
        run: |
          export DSH_HOME=.build/home
          mkdir -p "$DSH_HOME"
          cp -r __test__/fixtures/sessions/v4 "$DSH_HOME/sessions"
          node dsh-gpt-bridge-manager/dist/cli.js seal session-v4-fail-then-pass
          node dsh-gpt-bridge-manager/dist/cli.js bundle session-v4-fail-then-pass
          node dsh-gpt-bridge-manager/dist/cli.js verify
      - uses: actions/upload-artifact@v4
        with:
          name: addon-${{ matrix.platform }}
          path: .build/release/*.${{ matrix.platform }}.node
          include-hidden-files: true
          if-no-files-found: error

  pack:
    needs: [ci, addon]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - uses: actions/download-artifact@v5
        with:
          pattern: addon-*
          path: .build/addons
          merge-multiple: true
      - run: npm run pack -- --addons .build/addons
      - run: for tarball in ./dist/*.tgz; do npm publish --dry-run "$tarball"; done
      - uses: actions/upload-artifact@v4
        with:
          name: tarballs
          path: dist/*.tgz
      - if: github.ref_type == 'tag'
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          test -f "dist/dsh-gpt-bridge-manager-${GITHUB_REF_NAME#v}.tgz"
          gh release create "$GITHUB_REF_NAME" --draft --generate-notes dist/*.tgz
