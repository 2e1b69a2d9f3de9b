#!/bin/bash
# For servers on GPUs: each rank starts one server at a time, on GPUs of its own.
#SBATCH --nodes=1
#SBATCH --cpus-per-task=8
#SBATCH --mem-per-gpu=64G
#SBATCH --time=4:00:00

# So that CUDA numbers the GPUs as Slurm does.
export CUDA_DEVICE_ORDER=PCI_BUS_ID
