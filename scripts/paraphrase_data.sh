#!/usr/bin/env bash
# Write a small model-written set of pairs, in the demo's layout, to DATA/paraphrase.
# Usage: paraphrase_data.sh [DATA]    DATA is the checkout's data/ by default.
set -euo pipefail

bundled=$(dirname "$0")/../data
mkdir -p "${1:-$bundled}/paraphrase"
cp -R "$bundled/demo/." "${1:-$bundled}/paraphrase"
echo "wrote 20 training, 5 test and 2 generation pairs to ${1:-data}/paraphrase" >&2
