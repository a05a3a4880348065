#!/usr/bin/env bash
# Checks the compiler on COUNT seeded random pipelines, each with a random schedule: fused must equal native, and
# native Mat. ARGS go to `tapibench run`, such as --device gpu. It takes a few seconds a pipeline, over all cores.
# UNDER is a command to start each run with, such as a sanitizer. Its exit codes from 99 up mean a fault.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
count=${1:?usage: random-pipelines.sh COUNT [ARGS...]}
shift
folder=$root/build/random-pipelines
rm -rf "$folder" && mkdir -p "$folder"
run_one() {
  local under
  read -ra under <<<"${UNDER:-}"
  OPENCV_OPENCL_CACHE_ENABLE=0 "${under[@]}" "$root/build/tapibench" run "$folder/$1.yaml" -o "$folder/$1.json" \
    "${@:2}" --lanes mat,native,fused --no-tap --threads 1 --processes 1 --warmup 0 --iterations 1 \
    >"$folder/$1.log" 2>&1 || (($? < 99)) || { cat "$folder/$1.log" && rm -f "$folder/$1.json"; }
}
export -f run_one
export root folder
python3 "$root/tests/cli/random_pipelines.py" write "$folder" "$count" "$@" | sed "s|\$| $*|; s| *\$||" |
  xargs -P "$(nproc)" -L 1 bash -c 'run_one "$@"' _ || true # The results say what failed.
python3 "$root/tests/cli/random_pipelines.py" judge "$folder"
