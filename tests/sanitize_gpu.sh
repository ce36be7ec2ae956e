#!/usr/bin/env bash
# Runs compute-sanitizer over jobs and a controller that take every path of the kernels. It needs a GPU.
set -euo pipefail
cd "$(dirname "$0")/.."
output=$(mktemp -d)
trap 'rm -r "$output"' EXIT

sanitize() {
  local status=0
  compute-sanitizer --tool "$2" --error-exitcode 99 "${SANDLOT_BUILD:-build}/sandlot" run "$1" \
    --backend cuda -o "$output/$2-${1##*/}.h5" --quiet || status=$?
  ((status <= 1)) # some of the worlds are meant to fail
}

runs=()
for job in tests/fixtures/sanitize*.yaml; do
  for tool in memcheck racecheck synccheck initcheck; do
    sanitize "$job" "$tool" &
    runs+=($!)
  done
done
for run in "${runs[@]}"; do
  wait "$run"
done
for tool in memcheck racecheck synccheck initcheck; do
  compute-sanitizer --tool "$tool" --error-exitcode 99 "${PYTHON:-.venv/bin/python}" tests/sanitize_control.py cuda
done
