#!/bin/bash
# Runs a command with TOMOKIT_WINDOWS_NODE naming Node's Windows build, and a Wine of its own to run that.
# Needs micromamba, and Debian's wine and wine64. Its files are all in a temporary folder.
#   tools/wine.sh npx vitest run apps/cli/test/portable packages/x86-emit/test/windows
set -euo pipefail
home=$(mktemp -d)
export WINEPREFIX=$home/wine WINEDEBUG=-all LC_ALL=C.UTF-8 TOMOKIT_WINDOWS_NODE=$home/node/node.exe
trap 'wineserver --kill || true; wineserver --wait; rm -rf "$home"' EXIT

micromamba create -y -q -p "$home/node" -c conda-forge --platform win-64 --no-deps nodejs=20
# The clone has only this system's koffi. Node for Windows finds its own through NODE_PATH.
koffi=@koromix/koffi-win32-x64
version=$(cd "$(dirname "$0")/.." && node -p "require('./package.json').optionalDependencies['$koffi']")
npm install --prefix "$home" --force --ignore-scripts --no-audit --no-fund --loglevel=error "$koffi@$version"
export NODE_PATH=$home/node_modules
mkdir "$WINEPREFIX"
wineserver --persistent
wine winecfg -v win10 &>"$home/wine.log" || { cat "$home/wine.log" >&2; exit 1; }

"$@"
