#!/bin/bash
# usage: sbatch --array=0-LAST [SBATCH OPTIONS] jobs/slurm-array.sh CATALOGUE DIR [CHIRPSIEVE OPTIONS]
# Each task runs one event of a catalogue, and requeues itself until that event is finished.
# Events are chosen by index, so their names never reach the shell.
#SBATCH --job-name=chirpsieve
#SBATCH --ntasks=2
#SBATCH --mem-per-cpu=2G
#SBATCH --time=12:00:00
#SBATCH --signal=B:USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append
set -u
if (($# < 2)) || [[ -z ${SLURM_ARRAY_TASK_ID-} ]]; then
    echo "usage: sbatch --array=0-LAST slurm-array.sh CATALOGUE DIR [OPTIONS]" >&2
    exit 2
fi

# Slurm runs a spooled copy of this file, which cannot source slurm.sh, so the signal handling is
# duplicated here.
mpirun -n "$SLURM_NTASKS" chirpsieve catalogue "$(realpath -ms -- "$1")" --out="$2" \
    --index "$SLURM_ARRAY_TASK_ID" "${@:3}" &
launcher=$!
cancelled=false
trap 'kill -USR1 "$launcher"' USR1
trap 'cancelled=true' TERM
while kill -0 "$launcher" 2>/dev/null; do sleep 0.2; done
wait "$launcher"
status=$?

# Not SLURM_JOB_ID: for one of the tasks it equals the array's id, which would requeue all tasks.
if ((status == 77)) && ! $cancelled; then
    scontrol requeue "${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID"
fi
exit "$status"
