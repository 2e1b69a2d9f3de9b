# shellcheck shell=bash disable=SC2154,SC2317 # `bluff submit` sets variables, and traps call functions.
set -u
touch "$folder/started"
rm -f "$results.outcome"

# All is fetched, and compute nodes often have no network.
export HF_HUB_OFFLINE=${HF_HUB_OFFLINE:-1}

has_advanced() {
    # A model that has crashed or stalled twice is left out, so that is a step forward too.
    [[ $results.crashes -nt $folder/started ]] && return
    [[ $results.progress -nt $folder/started ]] &&
        grep -Eq '"(advanced|judged)":[1-9]' "$results.progress"
}

# A job that was cancelled must stay so. Slurm ends this script; were it to end first by itself,
# the job could be marked as failed.
requeue() {
    scontrol show job "$SLURM_JOB_ID" | grep -q JobState=RUNNING &&
        echo "bluff: requeueing job $SLURM_JOB_ID" &&
        scontrol requeue "$SLURM_JOB_ID" && sleep 120
}

# A job that reaches its time limit is never requeued, so a slow drain is cut short. That loses
# only the turns in progress.
on_warning() {
    interrupted=1
    [[ $run ]] && kill -USR1 "$run"
    [[ $deadline ]] && return
    { sleep $((drain_seconds - 15)) && has_advanced && requeue; } &
    deadline=$!
}

# A shell runs no trap while a command is in the foreground, and a trap ends a wait early.
wait_for() {
    interrupted=1
    while [[ $interrupted ]]; do
        interrupted=
        wait "$1"
        status=$?
    done
}

run='' deadline=''
trap on_warning USR1
trap '[[ $deadline ]] && kill "$deadline" 2>/dev/null' EXIT

"${launch[@]}" "$bluff" run "$folder/sweep.snapshot" -o "$results" "${run_options[@]}" &
run=$!
wait_for "$run"
run=

# A launcher can lose the run's status. Without an outcome, a rank or a node has died.
outcome=$(cat "$results.outcome" 2>/dev/null)
[[ $outcome =~ \"status\":([0-9]+) ]] && status=${BASH_REMATCH[1]}
if [[ ! $outcome || ($status == 75 && $outcome == *signal*) || $outcome == *"have stalled"* ]]; then
    # A run that was refused did nothing: any progress is that of another run on these results.
    if ((status != 2)) && has_advanced; then
        requeue
    else
        echo "bluff: this attempt finished no unit, so the job is not requeued;" \
            "mend the cause above, or ask for more time, and submit again"
    fi
    exit $((status ? status : 1))
fi

run_status=$status
"$bluff" report "$results" -o "$report" &
wait_for $!
exit $((run_status ? run_status : status))
