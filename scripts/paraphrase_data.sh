#!/usr/bin/env bash
# Write a small model-written set of pairs, in the demo's layout, to DATA/paraphrase.
# Usage: paraphrase_data.sh [DATA]    DATA is the checkout's data/ by default.
set -euo pipefail

bundled=$(dirname "$0")/../data
target=${1:-$bundled}/paraphrase
for file in "$bundled"/demo/*/*; do
    copy=$target/${file#"$bundled"/demo/}
    if [ -e "$copy" ] && ! cmp -s "$file" "$copy"; then
        echo "error: $copy: differs from the bundled file; move it away, or name another folder" >&2
        exit 2
    fi
done
mkdir -p "$target"
cp -R "$bundled/demo/." "$target"
echo "wrote 20 training, 5 test and 2 generation pairs to ${1:-data}/paraphrase" >&2
