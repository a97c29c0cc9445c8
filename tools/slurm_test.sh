#!/usr/bin/env bash
# Runs test.py under Slurm, one task per GPU. Set GPUS, GPUS_PER_NODE, CPUS_PER_TASK, PORT and SRUN_ARGS as needed.
# With DEVICE=cpu the tasks take no GPU.
set -euo pipefail

if [ $# -lt 4 ]; then
    echo "usage: $0 PARTITION JOB_NAME CONFIG CHECKPOINT [test options]" >&2
    exit 2
fi

exec "$(dirname "$0")/srun.sh" "$1" "$2" test "$3" "$4" "${@:5}"
