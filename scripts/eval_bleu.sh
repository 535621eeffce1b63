#!/usr/bin/env bash
# Print the BLEU of a result file in the demo's format. The references are data/pre-paraphrase/gen/gen by default.
# Usage: eval_bleu.sh RESULTS [BEAMSIZE] [REFERENCES]    The beam size is accepted, but not needed.
source "$(dirname "$0")/environment.sh"

if [[ ${2:-} =~ ^[0-9]+$ ]]; then
    set -- "$1" "${@:3}"
fi
if [ $# -eq 1 ]; then
    set -- "$1" "$ROOT/data/pre-paraphrase/gen/gen"
fi
exec "$PYTHON" -m paraphrase bleu "$@"
