#!/usr/bin/env bash
# Runs `sim validate sockets` between two network namespaces. Usage: socket_namespaces.sh SIM
# Exits with 77, which ctest shows as skipped, on a machine that cannot make them.
set -euo pipefail

skip() { echo "skipped: $*"; exit 77; }
fail() { echo "failed: $*"; tail -n 20 "$work"/*.log; exit 1; }

# The test becomes the first process of namespaces of its own, so no process or device outlives it.
if [[ $$ != 1 ]]; then
  for tool in ip unshare nsenter python3; do command -v "$tool" >/dev/null || skip "$tool is not installed"; done
  isolated=(unshare --net --pid --mount-proc --fork --kill-child)
  "${isolated[@]}" ip link add name near type veth peer name far || skip "namespaces need root and veth"
  exec "${isolated[@]}" bash "$0" "$@"
fi

sim=("$1" validate sockets)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

await() {
  for _ in {1..1000}; do "$@" && return; sleep 0.02; done
  fail "gave up waiting for: $*"
}
expect() { grep -q -- "$2" "$work/$1.log" || fail "$1 never said '$2'"; }
holds() { python3 -c "import json; cases = json.load(open('$work/cases.json'))['cases']; assert $1" || fail "$1"; }
all_right() { holds "len(cases) == $1 and all(case['status'] == 'ok' for case in cases)"; }

unshare --net sleep infinity &
far_side=$!
far=(nsenter --net="/proc/$far_side/ns/net")
has_moved() { [[ $(readlink "/proc/$far_side/ns/net") != "$(readlink /proc/1/ns/net)" ]]; }
await has_moved
ip link set lo up
"${far[@]}" ip link set lo up

# Brings up the devices near$1 and far$1 as subnet $1.
wire() {
  ip link set "far$1" netns "$far_side"
  ip address add "10.0.$1.1/24" dev "near$1"
  ip link set "near$1" up
  "${far[@]}" ip address add "10.0.$1.2/24" dev "far$1"
  "${far[@]}" ip link set "far$1" up
}
add_veth() { ip link add name "near$1" type veth peer name "far$1" && wire "$1"; }
sent_by() { awk -v name="$1:" '$1 == name { print $10 }' /proc/net/dev; }

# Starts a root here with the arguments, and a client on the far side with $client_flags.
client_flags=()
start() {
  rm -f "$work/id" "$work/cases.json"
  "${sim[@]}" --listen --id-file "$work/id" -o "$work/cases.json" "$@" >"$work/root.log" 2>&1 &
  root=$!
  await test -s "$work/id"
  id=$(cat "$work/id")
  "${far[@]}" "${sim[@]}" --connect "$id" "${client_flags[@]}" >"$work/client.log" 2>&1 &
  client=$!
}
finish() { if ! wait "$root" || ! wait "$client"; then fail "a rank failed"; fi; }

echo "two interfaces and a port range"
add_veth 1
add_veth 2
client_flags=(--interface "far1,far2")
start --interface near1,near2 --ports 40000-40003 --collective transfer,all_reduce,alltoall --channels 2 \
  --threads 2 --sizes 1K,4M --duration 0s
finish
all_right 6
[[ $id == 10.0.1.1:40000/* ]] || fail "the root ignored its interface or ports: $id"
[[ ! -e $work/id ]] || fail "the id file outlived the run"
(($(sent_by near2) > 4000000)) || fail "the second channel did not use the second interface"
client_flags=()

for scene in "KILL:lost the connection to rank 1" "STOP:rank 1 (10.0.1.2) "; do
  echo "a peer that gets SIG${scene%%:*}"
  start --interface near1 --timeout 2s --channels 1,2,3,4,5,6,7,8 --sizes 8M --duration 500ms
  await grep -q channels=1 "$work/root.log"
  kill "-${scene%%:*}" "$client"
  status=0
  wait "$root" || status=$?
  ((status == 1)) || fail "the root exited with $status"
  expect root "${scene#*:}"
  holds "cases[0]['status'] == 'ok'"
  kill -KILL "$client" 2>/dev/null || true
  wait "$client" 2>/dev/null || true
done

echo "three ranks from a launcher, past a stale id"
echo "127.0.0.1:9/$(printf '0%.0s' {1..32})" >"$work/id"
ranks=()
for rank in 2 1 0; do
  PMI_RANK=$rank PMI_SIZE=3 "${sim[@]}" --id-file "$work/id" -o "$work/cases.json" --algorithm ring,tree \
    --sizes 1M --duration 0s >"$work/rank$rank.log" 2>&1 &
  ranks+=($!)
done
for rank in "${ranks[@]}"; do wait "$rank" || fail "a rank failed"; done
all_right 2
[[ ! -s $work/rank1.log ]] || fail "a rank other than the root printed something"

echo "a link with 5 ms each way"
[[ -w /dev/net/tun ]] || skip "the rest passed, but a delayed link needs /dev/net/tun"
python3 "$(dirname "$0")/delay_line.py" near3 far3 5 >"$work/delay.log" &
await test -s "$work/delay.log"
wire 3
start --interface near3 --link-speed 1Gb/s --channels 1 --sizes 1K,256K --duration 0s
finish
all_right 2
# An all-reduce on two ranks crosses the link twice, one trip after the other; the first call may start early.
holds "cases[0]['measured_us'] > 7500"
holds "float(cases[0]['scenario']['topology']['network']['rtt'].removesuffix('us')) >= 10000"
