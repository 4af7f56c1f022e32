#!/usr/bin/env bash
# Runs on the GPU machine, from the folder that pack-gpu-check.sh made. python3 needs PyTorch with CUDA and safetensors.
# Usage: run.sh RESULTS [tests] [search] [timings]. It does all three by default.
set -uo pipefail
mkdir -p "${1:?name a folder for the results}"
results=$(realpath "$1")
shift
pack=$(dirname "$(realpath "$0")")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work" && tar -xf "$pack"/runtime-*.tar.xz && tar -xf "$pack/project.tar.gz" || exit
export PATH="$work:$PATH" NO_COLOR=1

tests() { node tools/backend-matrix.js --backend webgpu --gpu; }
search() { node apps/benchmark/dist/main.js --search; }
timings() {
  node apps/benchmark/dist/main.js gpu --json "$results/timings.json" \
    --peers "$(python3 -c 'import sys; print(sys.prefix)')"
}

node --input-type=module -e "console.log((await (await import('@tomokit/backend-gpu')).register()).adapter)" || exit
status=0
for part in ${@:-tests search timings}; do
  "$part" 2>&1 | tee "$results/$part.txt" || status=1
done
exit $status
