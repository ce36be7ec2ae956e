#!/usr/bin/env bash
# Runs compute-sanitizer over jobs and a controller that take every path of the kernels. It needs a GPU to itself.
#
#   tests/sanitize_gpu.sh [TOOL]...    by default memcheck, initcheck, synccheck and racecheck
set -euo pipefail
cd "$(dirname "$0")/.."
output=$(mktemp -d)
export output
trap 'rm -r "$output"' EXIT

count_worlds() { "${SANDLOT_BUILD:-build}/sandlot" plan "$1" --json | "${PYTHON:-.venv/bin/python}" -c 'import json, sys; print(json.load(sys.stdin)["worlds"])'; }

# sanitize TOOL FILE
sanitize() {
  local name=$1-${2##*/} status=0 most=1 # some of the worlds are meant to fail
  local command=("${SANDLOT_BUILD:-build}/sandlot" run "$2" --backend cuda -o "$output/$name.h5" --quiet)
  if [[ $2 == *.py ]]; then
    command=("${PYTHON:-.venv/bin/python}" "$2" cuda)
    most=0
  elif [[ $name == racecheck-sanitize_cloth* ]]; then # where a step takes many seconds
    command+=(--set duration=0.001 --set sample_period=0.001 --worlds 0-1)
  elif [[ $name == racecheck-sanitize_folds* ]]; then
    command+=(--set duration=0.008 --worlds 0-1)
  fi
  # initcheck itself makes illegal accesses if one thread allocates while another's kernel runs, so it gets one world at a time.
  local worlds=("") world
  [[ $name != initcheck-*.yaml ]] || mapfile -t worlds < <(seq 0 $(($(count_worlds "$2") - 1)))
  for world in "${worlds[@]}"; do
    compute-sanitizer --tool "$1" --error-exitcode 99 "${command[@]}" ${world:+--worlds "$world" --overwrite} >"$output/$name.log" 2>&1 || status=$?
    echo "$name${world:+ $world}: $(grep -a SUMMARY "$output/$name.log"), in $SECONDS s"
    ((status <= most)) || ! cat "$output/$name.log" || return
  done
}
export -f sanitize count_worlds

(($#)) || set -- memcheck initcheck synccheck racecheck
# Processes take turns on a GPU, so more at once only starve each other.
for tool; do
  for file in tests/sanitize_control.py tests/fixtures/sanitize*.yaml; do
    echo "$tool" "$file"
  done
done | xargs -P 3 -L 1 bash -c 'sanitize "$@"' _
