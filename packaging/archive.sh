#!/usr/bin/env bash
# Makes the release archive and its checksum in the current folder, and prints the archive's name.
# Usage: archive.sh [BINARY]. Without a binary, it builds one.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

if (($# == 0)); then
  cargo install --locked --path "$root/ui/cli" --root "$stage/built" >&2
fi
binary=$(realpath "${1:-$stage/built/bin/countersign}")
version=$("$binary" --version)
name=countersign-${version##* }-$(uname -m)-$(uname -s | tr '[:upper:]' '[:lower:]')

# Laid out like /usr/local, so that unpacking it there installs it.
umask 022
mkdir "$stage/$name"
(
  cd "$stage/$name"
  mkdir -p bin lib/systemd/system share/{bash-completion/completions,zsh/site-functions,fish/vendor_completions.d,doc/countersign}
  install -m 755 "$binary" bin/countersign
  install -m 644 "$root/packaging/countersign.service" lib/systemd/system
  "$binary" completions bash >share/bash-completion/completions/countersign
  "$binary" completions zsh >share/zsh/site-functions/_countersign
  "$binary" completions fish >share/fish/vendor_completions.d/countersign.fish
  cp -R "$root"/{README.md,ARCHITECTURE.md,LICENSE-*,docs,packaging/Caddyfile} share/doc/countersign
)
tar -czf "$name.tar.gz" -C "$stage" --owner=0 --group=0 --numeric-owner "$name"
sha256sum "$name.tar.gz" >"$name.tar.gz.sha256"
echo "$name.tar.gz"
