#!/usr/bin/env bash
# Measures the tables of docs/accuracy.md again, and changes no cost.
set -euo pipefail
# shellcheck source=tools/dev/accuracy/fit.sh
source "$(dirname "$0")/fit.sh"

say "leaving out each source in turn"
fit_published -o "$scratch/unused.yaml"
predict_published
write_report
