name: Rust
description: Installs the Rust version that Cargo.toml names
runs:
  using: composite
  steps:
    - shell: bash
      run: |
        version=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
        # A container has none.
        if ! command -v rustup; then
          curl --proto '=https' -fsS https://sh.rustup.rs | sh -s -- -y --default-toolchain none
          PATH=$PATH:$HOME/.cargo/bin
          echo "$HOME/.cargo/bin" >>"$GITHUB_PATH"
        fi
        rustup toolchain install "$version" --profile minimal --no-self-update
        echo "RUSTUP_TOOLCHAIN=$version" >>"$GITHUB_ENV"
