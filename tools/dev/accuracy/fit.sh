# shellcheck shell=bash
# Sourced by refit.sh and report.sh: builds sim, and defines the steps that they share.
# shellcheck source=tools/dev/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/../setup.sh"

require build test
build sim
cd "$root" || exit
sim=$build_dir/bin/sim
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

fit_published() {
  "$sim" calibrate --measured validate/measured/published/*.json --prior topologies/costs/estimates.yaml \
    --hold-out files --format json "$@" >"$scratch/fit.json"
}

predict_published() {
  say "predicting the published sweeps"
  python3 -B tools/dev/accuracy/predict.py "$sim" >"$scratch/predictions.json"
}

write_report() {
  say "writing docs/accuracy.md"
  python3 -B tools/dev/accuracy/report.py "$scratch/predictions.json" "$scratch/fit.json"
}
