#!/usr/bin/env bash
# Reword sentences with the model that ./train.sh last wrote. The flags are those of `paraphrase generate`.
source "$(dirname "$0")/scripts/environment.sh"

if [ -z "${GAIXIE_MODEL:-}" ] && [ -s "$ROOT/.last-model" ]; then
    GAIXIE_MODEL=$(<"$ROOT/.last-model")
    export GAIXIE_MODEL
fi
exec "$PYTHON" -m paraphrase generate "$@"
