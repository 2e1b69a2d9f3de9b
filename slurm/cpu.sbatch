#!/bin/bash
# Runs a sweep and requeues itself at each time limit until the sweep is done.
#
#   bluff fetch SWEEP
#   sbatch [--nodes=8 --partition=...] slurm/cpu.sbatch SWEEP RESULTS.h5
#
# For servers on GPUs, start one rank for each server that a node holds, as with four GPUs:
#
#   sbatch --gpus-per-node=4 --ntasks-per-node=4 slurm/cpu.sbatch SWEEP RESULTS.h5
#
# BLUFF names the program, if it is not build/bluff.
#
#SBATCH --job-name=bluff
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=1
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --time=4:00:00
#SBATCH --signal=B:USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append
set -u
usage="usage: sbatch cpu.sbatch SWEEP RESULTS.h5"
sweep=${1:?$usage} results=${2:?$usage}
STOPPED=75 MOST_RESTARTS=50

# Everything has been fetched, and compute nodes often have no network. Export
# HF_HUB_OFFLINE=0 where they have one, and servers are to download their own weights.
export HF_HUB_OFFLINE=${HF_HUB_OFFLINE:-1}

# In the background, since a shell runs no trap while it waits for a foreground command.
mpirun "${BLUFF:-build/bluff}" run "$sweep" -o "$results" &
launcher=$! warned=
trap 'warned=1; kill -USR1 $launcher' USR1
wait $launcher
status=$?
if [[ $warned ]]; then
    wait $launcher
    status=$?
fi

if [[ $warned ]] && ((status == STOPPED && ${SLURM_RESTART_COUNT:-0} < MOST_RESTARTS)); then
    # Slurm ends the script. If it ended first by itself, the job could be marked as failed.
    scontrol requeue "$SLURM_JOB_ID" && sleep 120
fi
exit $status
