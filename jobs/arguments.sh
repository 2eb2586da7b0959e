# shellcheck shell=bash disable=SC2034
# Sourced by the scripts that write a job and submit it. Parses their arguments, changes to the run
# directory, and sets ranks, hours and command (shell-quoted).
ranks=${RANKS:-8} hours=${HOURS:-12}
if (($# < 2)) || ! [[ $ranks,$hours =~ ^[1-9][0-9]*,[1-9][0-9]*$ ]]; then
    echo "usage: [RANKS=8] [HOURS=12] $0 CONFIG RUN [OPTIONS], with positive integer RANKS and HOURS" >&2
    exit 2
fi
config=$(realpath -es -- "$1") || exit 2
mkdir -p -- "$2" || exit 2
cd "$(realpath -- "$2")" || exit 2
# Reserve five minutes for the final checkpoint.
command=$(printf '%q ' chirpsieve run "$config" --out "$PWD" --max-time "$((60 * hours - 5))m" "${@:3}")
