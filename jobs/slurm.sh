#!/bin/bash
# usage: sbatch [SBATCH OPTIONS] jobs/slurm.sh CONFIG RUN [CHIRPSIEVE OPTIONS]
# Checkpoints shortly before the time limit and requeues itself, until the run is finished.
#SBATCH --job-name=chirpsieve
#SBATCH --ntasks=8
#SBATCH --mem-per-cpu=1G
#SBATCH --time=12:00:00
#SBATCH --signal=B:USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append
if (($# < 2)); then
    echo "usage: sbatch slurm.sh CONFIG RUN [OPTIONS]" >&2
    exit 2
fi

cancelled=false
trap 'kill -USR1 $!' USR1
trap 'cancelled=true' TERM

# In the background, because bash runs no trap while it waits for a foreground command.
mpirun -n "$SLURM_NTASKS" chirpsieve run "$(realpath -ms -- "$1")" --out="$2" "${@:3}" &
launcher=$!

# Not `wait` alone: a trap interrupts it, and a signal that arrives just before it stays pending.
while kill -0 "$launcher" 2>/dev/null; do sleep 0.2; done
wait "$launcher"
status=$?

if ((status == 77)) && ! $cancelled; then
    scontrol requeue "$SLURM_JOB_ID"
fi
exit "$status"
