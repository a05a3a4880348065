#!/usr/bin/env bash
# Runs the linters on all the code. Run scripts/test.sh first, which installs the build's packages.
# clang-tidy reads a library as one unit. With --each-file it takes twice as long, and also finds a missing #include.
set -euo pipefail
# shellcheck source=scripts/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

need git clang-format clang-tidy shellcheck flake8 mypy libbenchmark-dev g++-mingw-w64-x86-64-posix
build -DTAPIBENCH_TESTS=ON -DTAPIBENCH_BENCH=ON
cd "$root"
units=ON
[[ ${1:-} != --each-file ]] || units=OFF
rm -rf build/lint
cmake -S . -B build/lint -DTAPIBENCH_TESTS=ON -DTAPIBENCH_BENCH=ON -DTAPIBENCH_QUICK_BUILD=$units \
  -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON >/dev/null
files() { git ls-files -z --cached --others --exclude-standard "$@"; }

files '*.cpp' '*.hpp' '*.cl' '*.cu' | xargs -0 clang-format --dry-run --Werror
if git grep -l '<filesystem>' src include ':!src/core/os' ':!src/core/base/files.cpp'; then
  echo "These use std::filesystem, which misreads UTF-8 on Windows; use core/base/files.hpp." >&2 && exit 1
fi
# A folder of src/ includes only those before it, and the runtime, which is copied into users' programs, only itself.
folders=(core runtime pipeline compiler result watch harness cli)
for i in "${!folders[@]}"; do
  allowed=("${folders[@]:0:i+1}")
  [[ ${folders[i]} != runtime ]] || allowed=(runtime)
  if git grep -nE '#include "[^"]*/' "src/${folders[i]}" | grep -vE "#include \"($(IFS='|' && echo "${allowed[*]}")|tapibench)/"; then
    echo "src/${folders[i]} may not include these; docs/architecture.md gives the order of the folders." >&2 && exit 1
  fi
done
files '*.sh' '*.bash' .ci/run | xargs -0 shellcheck
files '*.py' | xargs -0 /usr/bin/python3 -m flake8
files '*.py' ':!tests' | xargs -0 -r /usr/bin/python3 -m mypy --strict --ignore-missing-imports --cache-dir build/mypy
if [[ ! -x build/tools/bin/actionlint ]] && command -v micromamba >/dev/null; then
  micromamba create -y -q -p "$root/build/tools" -c conda-forge actionlint || true
fi
if PATH=$PATH:$root/build/tools/bin command -v actionlint >/dev/null; then
  PATH=$PATH:$root/build/tools/bin actionlint
else
  echo "The workflow is not linted: Debian has no actionlint, and conda-forge's could not be had." >&2
fi
mkdir -p build/exported
for spec in pipelines/{camera_to_network,canny,document,motion}.yaml tests/programs/{awkward,network,steered,warp,callers/*}.yaml; do
  build/tapibench export "$spec" --device cpu -o "build/exported/$(basename "$spec" .yaml).hpp" >/dev/null
done
for spec in pipelines/{canny,letterbox,motion}.yaml tests/programs/invert.yaml; do
  name=$(basename "$spec" .yaml)
  build/tapibench export "$spec" --device cpu --target cuda --class "Cuda${name^}" -o "build/exported/cuda_$name.hpp" >/dev/null
done
# The programs that tests and examples compile for themselves have no entry that names OpenCV's headers.
opencv=$(sed -n 's/^TAPIBENCH_OPENCV_INCLUDE:PATH=//p' build/CMakeCache.txt)
# The Windows sources are only compiled here; scripts/windows.sh runs them. The rest of /usr/include is Linux's.
mkdir -p build/mingw && ln -sfn -t build/mingw /usr/include/{boost,CL}
windows=(src/core/os/windows/*.cpp tests/wine_runtime/*.cpp)
printf '%s\0' "${windows[@]}" | xargs -0 -n 1 -P "$(nproc)" x86_64-w64-mingw32-g++-posix -std=c++17 -fsyntax-only \
  -Wall -Wextra -Wno-missing-field-initializers -Wno-ignored-attributes -Werror -Isrc -isystem build/mingw \
  -DNOMINMAX -DWIN32_LEAN_AND_MEAN -D_WIN32_WINNT=0x0A00 -DCL_TARGET_OPENCL_VERSION=200
# A peer's sources can be read only where its library is installed.
absent=("${windows[@]/#/:!}")
for folder in src/harness/peers/*/ bench/halide/; do
  grep -rqF --include=compile_commands.json --include='unity_*' "$root/$folder" build/lint || absent+=(":!$folder")
done
mapfile -t merged < <(find build/lint -name 'unity_*.cxx' ! -path '*/tapibench_signatures.dir/*')
while read -r source; do
  absent+=(":!${source#"$root"/}")
done < <(sed -n 's/^#include "\(.*\)"$/\1/p' "${merged[@]}" /dev/null)
{
  for unit in "${merged[@]}"; do printf '%s\0' "$unit"; done
  files '*.cpp' ':!tests/fuzz' "${absent[@]}"
} | xargs -0 -n 1 -P "$(nproc)" clang-tidy -p build/lint --quiet \
  --extra-arg="-I$root/build/exported" --extra-arg="-I$root/build/src/watch/cvtap" --extra-arg="-isystem$opencv" \
  2> >(grep -v 'warnings\? generated' >&2)
