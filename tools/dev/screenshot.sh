#!/usr/bin/env bash
# Remakes docs/report.png, the README's picture of a page. Needs Chromium and pngquant. Usage: screenshot.sh [SIM]
set -euo pipefail

root=$(cd "$(dirname "$0")/../.." && pwd)
sim=${1:-$root/build/bin/sim}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

"$sim" run --topology hgx-h100 -b 8 -e 8G -f 2 --html "$work/page.html" >/dev/null
python3 -B - "$root/tools/cli/tests" "$work" <<'PYTHON'
import sys
from pathlib import Path

sys.path.insert(0, sys.argv[1])
from browser import Browser, find_chromium

browser = Browser(find_chromium() or sys.exit("Chromium is not installed"))
browser.open(Path(sys.argv[2], "page.html"), width=1160, height=1308)
Path(sys.argv[2], "page.png").write_bytes(browser.screenshot())
browser.close()
PYTHON
pngquant --force --strip --nofs --output "$root/docs/report.png" "$work/page.png"
