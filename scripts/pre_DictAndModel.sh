#!/usr/bin/env bash
# Fetch Baidu's dictionary and its four tables into data/baidu. Flags, such as --mirror URL, go to `embedding download`.
source "$(dirname "$0")/environment.sh"

for dim in 32 64 128 256; do
    "$PYTHON" -m embedding download "baidu-$dim" -o "$ROOT/data/baidu" "$@"
done
