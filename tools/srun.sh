#!/usr/bin/env bash
# srun.sh PARTITION JOB_NAME COMMAND [options]: runs train, test or calibrate under Slurm. See slurm_train.sh.
set -euo pipefail

tasks=${GPUS:-8}
per_node=${GPUS_PER_NODE:-$((tasks < 8 ? tasks : 8))}
gres=--gres=gpu:$per_node
[ "${DEVICE:-cuda}" = cpu ] && gres=--gres=none

# SRUN_ARGS is split into words on purpose.
MASTER_PORT=${PORT:-29500} exec srun --partition "$1" --job-name "$2" "$gres" \
    --ntasks "$tasks" --ntasks-per-node "$per_node" --cpus-per-task "${CPUS_PER_TASK:-5}" \
    --kill-on-bad-exit=1 ${SRUN_ARGS:-} \
    "${PYTHON:-python}" -u "$(dirname "$0")/$3.py" "${@:4}" --launcher slurm --device "${DEVICE:-cuda}"
