#!/bin/bash
# For bluff's own engine: whole nodes, each with one rank that runs a thread on every core.
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=1
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --time=4:00:00
