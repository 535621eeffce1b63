#!/usr/bin/env bash
# Set up .venv with the extras and the test tools if needed, and run the tests. Arguments go to pytest.
GAIXIE_SETUP=--test
source "$(dirname "$0")/environment.sh"

cd "$ROOT"
exec "$PYTHON" -m pytest "$@"
