#!/usr/bin/env bash
# Reruns every comparison of docs/performance.md, on an otherwise idle machine, after tests/run.sh.
# Usage: peers.sh MC_TASK PRIMER NQ_OPEN, the three files that docs/performance.md names.
set -euo pipefail
[[ $# == 3 ]] || { sed -n '3s/^# //p' "$0" >&2 && exit 2; }
mapfile -t data < <(realpath -e "$@")
cd "$(dirname "$0")/../.."
source scripts/setup.sh

install_packages nginx-light libnginx-mod-http-echo
# Apart from .venv, because PyTorch and the peers take gigabytes.
python=${PEER_PYTHON:-.tools/peers/bin/python}
if [[ -z ${PEER_PYTHON:-} ]]; then
    python3 -m venv .tools/peers
    "$python" -m pip install -q -r tests/requirements.txt 'lm-eval[hf,api]' inspect-ai openai \
        ctranslate2 polars pyahocorasick
fi

compare() {
    echo "== $1"
    "$python" "tests/benchmarks/$1" "${@:2}"
}

compare api_ratio.py
compare reduce_ratio.py
compare count_ratio.py
compare import_ratio.py
compare engine_ratio.py "${data[@]}"
