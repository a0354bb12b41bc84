# shellcheck shell=bash
# shellcheck source=tests/python/helpers.bash
source "$BATS_TEST_DIRNAME/../python/helpers.bash"

# crafted CODE: runs Python code that has tests/fuzz/crafted.py imported.
crafted() { PYTHONPATH=$ROOT/tests/fuzz "$PYTHON" -c "from crafted import *"$'\n'"$1"; }
