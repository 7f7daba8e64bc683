#!/usr/bin/env bash
# Runs jobs.py as several ranks on one GPU, with the NCCL variables of the environment.
#   run.sh RANKS FOLDER [--trace] JOB...
# Each rank takes itself for a host of its own, so NCCL uses sockets. CUDA's MPS gives each a quarter of the SMs.
set -euo pipefail
ranks=$1
shift
scratch=$(mktemp -d)
export CUDA_MPS_PIPE_DIRECTORY=$scratch CUDA_MPS_LOG_DIRECTORY=$scratch CUDA_MPS_ACTIVE_THREAD_PERCENTAGE=25
nvidia-cuda-mps-control -d
trap 'echo quit | nvidia-cuda-mps-control; rm -r "$scratch"' EXIT

export NCCL_NET=Socket NCCL_IB_DISABLE=1 NCCL_SOCKET_IFNAME=lo NCCL_RAS_ENABLE=0 OMP_NUM_THREADS=1
export MASTER_ADDR=127.0.0.1 MASTER_PORT=$((20000 + RANDOM % 10000)) WORLD_SIZE=$ranks
started=()
for ((rank = 0; rank < ranks; ++rank)); do
  RANK=$rank NCCL_HOSTID=rank$rank timeout 100 python3 "$(dirname "$0")/jobs.py" "$@" &
  started+=($!)
done
for process in "${started[@]}"; do wait "$process"; done
