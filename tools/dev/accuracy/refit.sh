#!/usr/bin/env bash
# Refits the built-in costs to the sweeps in validate/, and rewrites all that follows from them.
set -euo pipefail
# shellcheck source=tools/dev/accuracy/fit.sh
source "$(dirname "$0")/fit.sh"

# Prints a command's output to a file, which stays as it was if the command fails.
rewrite() {
  "${@:2}" >"$scratch/new"
  cp "$scratch/new" "$1"
}

with_fitted_costs() {
  sed '/^costs:/,$d' "$1"
  sed -n '/^costs:/,$p' "$2"
}

say "fitting the published sweeps"
fit_published -o "$scratch/published.yaml"
rewrite topologies/costs/fitted.yaml with_fitted_costs topologies/costs/fitted.yaml "$scratch/published.yaml"
build sim

say "fitting h100-loopback"
sed -n '/^costs:/,$p' topologies/h100-loopback.yaml >"$scratch/start.yaml"
# These runs have few trees, and the cost of streaming is measured directly.
streaming=$(sed -n 's/^ *streaming: //p' topologies/costs/estimates.yaml)
"$sim" calibrate --measured validate/measured/loopback/h100.json --calibration "$scratch/start.yaml" --hold-out 0 \
  --set "costs.network.tcp.streaming=$streaming" -o "$scratch/loopback.yaml" >/dev/null
rewrite topologies/h100-loopback.yaml with_fitted_costs topologies/h100-loopback.yaml "$scratch/loopback.yaml"

predict_published
say "drawing the ranges"
rewrite topologies/accuracy/ranges.yaml python3 -B tools/dev/accuracy/ranges.py "$scratch/predictions.json" \
  "$scratch/fit.json"
build sim

write_report
say "done. The manual's examples follow with: tools/cli/tests/manual.py build/bin/sim --update"
