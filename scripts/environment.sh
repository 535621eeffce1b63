# shellcheck shell=bash
# Sourced by the other scripts. Sets $ROOT to the checkout and $PYTHON to an interpreter that has gaixie installed.
# A script may set $GAIXIE_SETUP to flags of environment.py first. GAIXIE_PYTHON names an interpreter that needs no set-up.
set -euo pipefail
unset CDPATH
export PYTHONSAFEPATH=1 # or a file such as embedding.py in the working directory would hide our package

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

find_python() {
    local python
    for python in "$ROOT/.venv/bin/python" python3.13 python3.12 python3.11 python3 python; do
        # Paddle has wheels for these versions only.
        if "$python" -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 14))' 2>/dev/null; then
            echo "$python"
            return
        fi
    done
    echo "error: gaixie needs Python 3.11, 3.12 or 3.13, and PATH has none; install one, and run this again" >&2
    return 2
}

PYTHON=${GAIXIE_PYTHON:-}
if [ -z "$PYTHON" ]; then
    PYTHON=$(find_python)
    "$PYTHON" "$ROOT/scripts/environment.py" ${GAIXIE_SETUP:+"$GAIXIE_SETUP"} </dev/null >&2
    PYTHON=$ROOT/.venv/bin/python
fi
