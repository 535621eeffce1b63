#!/usr/bin/env bash
# Write the two 32-dimension embeddings for DATA/pre-paraphrase's dictionaries to DATA/paraphrase_model.
# They come from Baidu's table if DATA/baidu holds it, and else from the embedded vectors.
# Usage: paraphrase_model.sh [DATA]    DATA is the checkout's data/ by default.
source "$(dirname "$0")/environment.sh"

data=${1:-$ROOT/data}
table=(-d 32)
if [ -f "$data/baidu/model_32.emb" ]; then
    table+=(--preModel "$data/baidu/model_32.emb" --preDict "$data/baidu/baidu.dict")
fi
for side in source:src target:trg; do
    output=$data/paraphrase_model/_${side%:*}_language_embedding
    flags=("${table[@]}" --usrDict "$data/pre-paraphrase/${side#*:}.dict" --usrModel "$output")
    if [ -f "$output.dict" ]; then # an earlier run wrote it; the demo's own tables have no words beside them
        flags+=(--overwrite)
    fi
    "$PYTHON" "$ROOT/scripts/extract_para.py" "${flags[@]}"
done
