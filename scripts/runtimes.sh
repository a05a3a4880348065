#!/usr/bin/env bash
# Tries tapibench on other runtimes than PoCL, as stand-ins for boards. It runs the bundled pipelines on every lane
# under Rusticl and Intel's CPU runtime, and compiles the generated kernels for two Intel GPUs and for 32-bit SPIR.
# It needs x86-64, micromamba, and scripts/test.sh's build. ARGS choose among: rusticl intel ocloc clang.
set -euo pipefail
# shellcheck source=scripts/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

folder=$root/build/runtimes
python=(/usr/bin/python3 -B)
mkdir -p "$folder"

# Takes the runtime's name and its library. A driver that is given a file of its own is the only one loaded.
run_pipelines() {
  echo "$2" >"$folder/$1.icd"
  OCL_ICD_VENDORS=$folder/$1.icd "${python[@]}" "$root/tests/cli/other_runtime.py" "$folder/$1.json"
}

try_rusticl() {
  need mesa-opencl-icd
  RUSTICL_ENABLE=swrast run_pipelines rusticl libRusticlOpenCL.so.1
}

try_intel() {
  [[ -d $folder/intel ]] || micromamba create -y -q -p "$folder/intel" -c conda-forge intel-opencl-rt
  # It needs the newer libraries that come with it.
  LD_LIBRARY_PATH=$folder/intel/lib run_pipelines intel "$(cat "$folder"/intel/etc/OpenCL/vendors/*.icd)"
}

try_ocloc() {
  need intel-opencl-icd
  rm -rf "$folder/kernels" && mkdir "$folder/kernels"
  "${python[@]}" "$root/tests/cli/generated_kernels.py" "$folder/kernels"
  for gpu in skl dg2; do
    (cd "$folder/kernels" && printf '%s\0' *.cl | xargs -0 -P "$(nproc)" -I KERNEL \
      ocloc compile -q -device "$gpu" -options '-cl-std=CL1.2 -Werror' -file KERNEL -out_dir "$gpu")
    echo "They compile for $gpu."
  done
}

try_clang() {
  "${python[@]}" -m pytest -q -p no:cacheprovider "$root/tests/cli/test_export.py" -k conservative
}

(($#)) || set -- rusticl intel ocloc clang
for part; do
  declare -F "try_$part" >/dev/null || { echo "No such part: $part. Give rusticl, intel, ocloc or clang." >&2 && exit 2; }
done
for part; do
  echo "== $part"
  "try_$part"
done
