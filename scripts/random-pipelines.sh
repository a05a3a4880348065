#!/usr/bin/env bash
# Checks the compiler on COUNT seeded random pipelines, each with a random schedule: fused must equal native, and
# native Mat. ARGS go to `tapibench run`, such as --device gpu. It takes a few seconds a pipeline, over all cores.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
count=${1:?usage: random-pipelines.sh COUNT [ARGS...]}
shift
folder=$root/build/random-pipelines
rm -rf "$folder" && mkdir -p "$folder"
python3 "$root/tests/cli/random_pipelines.py" write "$folder" "$count"
seq 0 $((count - 1)) | OPENCV_OPENCL_CACHE_ENABLE=0 xargs -P "$(nproc)" -I SEED "$root/build/tapibench" run "$folder/SEED.yaml" \
  --lanes mat,native,fused --schedule random:SEED --no-tap --threads 1 --processes 1 --warmup 0 --iterations 1 \
  -o "$folder/SEED.json" "$@" >"$folder/log" 2>&1 || true # The results say what failed.
python3 "$root/tests/cli/random_pipelines.py" judge "$folder"
