# shellcheck shell=bash disable=SC2034
# shellcheck source=tests/helpers.bash
source "$BATS_TEST_DIRNAME/../helpers.bash"

# A log in the oldest format: it has no ranks or modes, and only its failures name the host.
EARLY_LOG=$ROOT/tests/python/early.jsonl
FAILS='call("cublasSgemm_v2", lda=1)'

report() { capture "$CUWHY" report "$@"; }

# reported FILTER ARGUMENT...: jq over the JSON report.
reported() { "$CUWHY" report --json "${@:2}" 2>/dev/null | jq -cr "$1"; }

# as_rank N [OPTION...] CODE: leaves its log in logs/N.jsonl.
as_rank() {
    mkdir -p logs
    RANK=$1 calls "${@:2}"
    mv "$LOG" "logs/$1.jsonl"
}

# made CODE: prints the lines that Python code makes with tests/python/made.py.
made() { PYTHONPATH=$ROOT/tests/python "$PYTHON" -c "from made import *"$'\n'"$1"; }
