#!/usr/bin/env bash
# Proves a build on an NVIDIA GPU with OpenCL hidden, as on a Jetson: every rule and COUNT random pipelines, 200 by
# default, must equal Mat under each of compute-sanitizer's TOOLS. It needs CUDA's toolkit, and build/tapibench.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
count=${1:-200}
folder=$root/build/cuda-rules
mkdir -p "$folder/no-vendors"
export OCL_ICD_VENDORS=$folder/no-vendors PATH=$PATH:${CUDA_PATH:-/usr/local/cuda}/bin
families=$(python3 -c 'import sys, yaml; print(*yaml.safe_load(sys.stdin)["families"], sep="\n")' \
  <"$root/src/harness/verify/rules.yaml")

for tool in ${TOOLS:-memcheck racecheck}; do
  echo "Under $tool:"
  # The padding shows an access that would land in the next buffer.
  under=(compute-sanitizer --tool "$tool" --target-processes all --padding 4096 --error-exitcode 99)
  xargs -P "$(nproc)" -I FAMILY "${under[@]}" "$root/build/tapibench" verify --device cuda --timeout 1000 \
    --only FAMILY -o "$folder/FAMILY.json" <<<"$families"
  UNDER=${under[*]} "$root/scripts/random-pipelines.sh" "$count" --device cuda
done
