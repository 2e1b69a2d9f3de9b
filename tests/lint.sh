#!/usr/bin/env bash
# Checks the format and style of all code. The C format is that of clang-format 14.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/setup.sh

install_packages "${TEST_PACKAGES[@]}" clang-format clang-tidy git shellcheck
install_python_packages
CC=clang configure build-sanitized -DBLUFF_TESTS=ON -DBLUFF_SANITIZE=ON

files() {
    git ls-files -z --cached --others --exclude-standard -- "$@"
}

files '*.c' '*.h' | xargs -0 clang-format --dry-run --Werror
files '*.sh' '*.bash' '*.sbatch' .ci/run | xargs -0 shellcheck --external-sources
.venv/bin/ruff check
.venv/bin/ruff format --check
files 'analysis/*.py' 'src/*.py' | xargs -0 .venv/bin/mypy --strict
files '*.c' | xargs -0 -n 4 -P "$(nproc)" clang-tidy -p build-sanitized --quiet 2>&1 |
    { grep -v ' warnings\? generated' || true; }
