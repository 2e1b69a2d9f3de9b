#!/bin/bash
# For hosted models: one small rank keeps thousands of requests in flight. Its node must reach them.
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=1
#SBATCH --cpus-per-task=1
#SBATCH --time=4:00:00
