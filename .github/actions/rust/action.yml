name: Rust
description: Installs the Rust version that Cargo.toml names
runs:
  using: composite
  steps:
    - shell: bash
      run: |
        version=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
        rustup toolchain install "$version" --profile minimal --no-self-update
        echo "RUSTUP_TOOLCHAIN=$version" >>"$GITHUB_ENV"
