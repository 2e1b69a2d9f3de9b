#!/usr/bin/env bash
# Installs what is missing, builds bluff, and runs all tests. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/setup.sh

install_packages "${TEST_PACKAGES[@]}"
install_python_packages

configure build -DBLUFF_TESTS=ON -DBLUFF_WERROR="${CI:-OFF}"
cmake --build build --parallel "$(nproc)"
CC=clang configure build-sanitized -DBLUFF_TESTS=ON -DBLUFF_WERROR="${CI:-OFF}" -DBLUFF_SANITIZE=ON
cmake --build build-sanitized --parallel "$(nproc)"

ctest --test-dir build-sanitized --parallel "$(nproc)" --output-on-failure
.venv/bin/pytest "$@"
