#!/bin/bash
# usage: [RANKS=8] [HOURS=12] jobs/pbs.sh CONFIG RUN [CHIRPSIEVE OPTIONS]
# Submits a job that stops before its wall time and submits its successor, until the run is finished.
set -euo pipefail
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/arguments.sh"

# The paths are quoted into a script, which each job resubmits unchanged.
# PBS gives no signal before the wall-time limit: hence --max-time and a new job.
cat >pbs-job.sh <<EOF
#!/bin/bash
#PBS -N chirpsieve
#PBS -S /bin/bash
#PBS -l select=$ranks:ncpus=1:mpiprocs=1:mem=1gb
#PBS -l walltime=$hours:00:00
#PBS -j oe
#PBS -r y
#PBS -V
cd $(printf %q "$PWD") || exit
mpirun -n $ranks $command
status=\$?
if ((status == 77)); then qsub pbs-job.sh; fi
exit \$status
EOF
qsub pbs-job.sh
