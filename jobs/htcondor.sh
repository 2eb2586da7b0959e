#!/bin/bash
# usage: [RANKS=8] [HOURS=12] jobs/htcondor.sh CONFIG RUN [CHIRPSIEVE OPTIONS]
# Submits a one-node job that is requeued on exit status 77. Needs a shared file system.
set -euo pipefail
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/arguments.sh"

# The submit language expands $(...) and has its own quoting, so paths go into a script instead.
# exec lets the eviction signal reach the launcher. CPU binding could select other slots' cores.
cat >htcondor-job.sh <<EOF
#!/bin/bash
exec mpirun -n $ranks --bind-to none $command
EOF
chmod +x htcondor-job.sh
condor_submit - <<EOF
executable = htcondor-job.sh
batch_name = chirpsieve
should_transfer_files = no
getenv = PATH, LD_LIBRARY_PATH, HOME
request_cpus = $ranks
request_memory = ${ranks}GB
kill_sig = SIGUSR1
job_max_vacate_time = 120
on_exit_remove = ExitCode =!= 77
output = htcondor.out
error = htcondor.err
log = htcondor.log
queue
EOF
