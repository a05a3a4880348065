#!/usr/bin/env bash
# The job that a board runs in CI.
#
#   board-ci.sh ab BOARD ARGS...       measure two sides in turns, as for a pull request
#   board-ci.sh check BOARD ARGS...    run, and compare with the board's baseline
#   board-ci.sh accept BOARD ARGS...   run several times, and make those runs the baseline
#
# ARGS go to `tapibench ab` or `run`. The result, JUnit files and summary.md go to board-results/. The exit code is
# the run's if that failed, else the comparison's.
#
#   TAPIBENCH       the program; by default the one on PATH
#   BASELINES       a folder that outlasts jobs; by default ~/tapibench-boards
#   BASELINE_RUNS   how many runs make a baseline; by default 3
set -euo pipefail

if (($# < 3)) || [[ ! $1 =~ ^(ab|check|accept)$ ]] || [[ ! $2 =~ ^[A-Za-z0-9][A-Za-z0-9._-]*$ ]]; then
  sed -n '2,13s/^# \?//p' "$0" >&2
  exit 2
fi
action=$1
home=${BASELINES:-$HOME/tapibench-boards}/$2
shift 2
tapibench=${TAPIBENCH:-tapibench}
out=board-results
mkdir -p "$out" "$home/history"
rm -f "$out"/{result.json,run.xml,compare.json,compare.xml,compare.md,summary.md}

# Two jobs on one board would slow each other.
exec 9>"$home/lock"
flock 9

say() { printf '%s\n\n' "$*" | tee -a "$out/summary.md" >&2; }

publish() {
  if [[ -f $out/result.json ]]; then
    "$tapibench" report "$out/result.json" --format junit -o "$out/run.xml"
    "$tapibench" report "$out/result.json" --format markdown >>"$out/summary.md"
  fi
  if [[ -n ${GITHUB_STEP_SUMMARY:-} ]]; then cat "$out/summary.md" >>"$GITHUB_STEP_SUMMARY"; fi
}

ab() {
  local compared=0
  "$tapibench" ab "$@" -o "$out/compare.json" -o "$out/compare.xml" -o "$out/compare.md" 9>&- || compared=$?
  if [[ -f $out/compare.md ]]; then
    say "$(cat "$out/compare.md")"
  else
    say "The comparison ended with exit code $compared, before it measured anything; see the job's log."
  fi
  return "$compared"
}

check() {
  local ran=0 compared=0
  "$tapibench" run "$@" -o "$out/result.json" 9>&- || ran=$?
  if [[ ! -f $out/result.json ]]; then
    say "The run ended with exit code $ran, before it measured anything; see the job's log."
    return "$ran"
  fi
  cp "$out/result.json" "$(mktemp --suffix=.json "$home/history/$(date -u +%Y%m%d-%H%M%S)-XXXX")"
  if [[ ! -d $home/baseline ]]; then
    say "This board has no baseline. Run the job that accepts one."
    compared=2
  else
    "$tapibench" compare "$home/baseline" "$out/result.json" -o "$out/compare.xml" -o "$out/compare.md" || compared=$?
    if [[ -f $out/compare.md ]]; then
      say "$(cat "$out/compare.md")"
    else
      say "The baseline cannot be compared with this run; the job's log says why. If that is intended, accept a new one."
    fi
  fi
  return $((ran != 0 ? ran : compared))
}

accept() {
  local runs number ran=0
  runs=$(mktemp -d "$home/baseline-$(date -u +%Y%m%d-%H%M%S)-XXXX") || return 2
  for ((number = 1; number <= ${BASELINE_RUNS:-3} && ran == 0; ++number)); do
    "$tapibench" run "$@" -o "$out/result.json" 9>&- && cp "$out/result.json" "$runs/$number.json" || ran=$?
  done
  if ((ran != 0)); then
    rm -r "$runs"
    say "A run ended with exit code $ran, so the baseline is unchanged."
    return "$ran"
  fi
  # The link changes in one step, and the old baseline stays beside it.
  ln -sfn "${runs##*/}" "$home/next" && mv -T "$home/next" "$home/baseline" || return 2
  say "These runs are now the baseline."
}

code=0
case $action in
  ab) ab "$@" || code=$? ;;
  check) check "$@" || code=$? ;;
  accept) accept "$@" || code=$? ;;
esac
publish
exit "$code"
