#!/usr/bin/env bash
# Packs Node, Dawn, the tests and the benchmark for a Linux GPU machine without a network.
# Usage: tools/pack-gpu-check.sh FOLDER. Copy the folder over, and run its run.sh there.
set -euo pipefail
mkdir -p "${1:?name a folder for the pack}"
pack=$(realpath "$1")
cd "$(dirname "$0")/.."

# Node and the third-party packages are slow to compress, so they are kept until they change.
runtime="$pack/runtime-$( (node --version && cat package-lock.json) | sha256sum | cut -c1-12).tar.xz"
if [ ! -e "$runtime" ]; then
  rm -f "$pack"/runtime-*
  # Not what only the viewer is built from.
  roots='.workspace:not([name$=viewer]) > *:not(.workspace), #vitest, #prettier, #fast-check, #@tensorflow/tfjs-layers'
  npm query ":is($roots), :is($roots) *" |
    node -p 'JSON.parse(fs.readFileSync(0)).map(({ location }) => location).join("\n")' |
    xargs -I{} find {} -type f -not -path '{}/node_modules/*' |
    grep -Ev '\.(map|md|d\.[cm]?ts)$|^node_modules/webgpu/dist/(darwin|win32)|-musl/' |
    grep -Pv "^node_modules/webgpu/dist/linux-(?!$(node -p process.arch))" |
    grep -Pv '^node_modules/@tensorflow/[^/]+/(?!package\.json|dist/[^/]*(node\.js|\.wasm)$)' |
    sort -u | tar -c -T - -C "$(dirname "$(node -p process.execPath)")" node | xz -T0 --x86 --lzma2=preset=9 >"$pack/runtime-partial"
  mv "$pack/runtime-partial" "$runtime"
fi

# The ONNX tests need onnxruntime-web, which is large and runs on the CPU.
git ls-files --cached --others --exclude-standard -- ':!*/onnx.test.ts' |
  tar -czf "$pack/project.tar.gz" -T - packages/*/dist apps/{cli,benchmark}/dist node_modules/@tomokit
cp tools/gpu-check.sh "$pack/run.sh"
du -sh "$pack"
