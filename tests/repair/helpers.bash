# shellcheck shell=bash
# shellcheck source=tests/helpers.bash
source "$(dirname "${BASH_SOURCE[0]}")/../helpers.bash"

# prints OUTPUT [OPTION...] CODE
prints() {
    calls "${@:2:$#-2}" "from repaired import *; ${!#}"
    lacks "$err" Traceback
    same "$(grep -v '^ \*\* On entry' <<<"$out" | xargs)" "$1"
}

fixes() { log "all_of(\"fix\") | map($1)"; }
offered() { log 'all_of("finding") | map(.repair)'; }
