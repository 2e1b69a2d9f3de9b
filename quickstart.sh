#!/usr/bin/env bash
# Installs what is missing, builds build/bluff, runs the demo and writes its report.
# Running it again resumes.
set -euo pipefail
cd "$(dirname "$0")"
source scripts/setup.sh

install_packages "${BUILD_PACKAGES[@]}"
configure build
cmake --build build --target bluff --parallel "$(nproc)"
build/bluff fetch sweeps/demo.json
# Two ranks suit a demo on any machine: they share out its cores as threads.
mpirun -n 2 --oversubscribe build/bluff run sweeps/demo.json -o results/demo.h5
echo
build/bluff report results/demo.h5 -o results/demo
echo "Read the replies behind these rates with: build/bluff show results/demo.h5"
