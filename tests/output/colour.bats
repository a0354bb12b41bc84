#!/usr/bin/env bats
# shellcheck source=tests/helpers.bash
source "$BATS_TEST_DIRNAME/../helpers.bash"

# on_terminal VARIABLE=VALUE... COMMAND...: sets $out to what a pty showed, less addresses.
on_terminal() {
    capture "$PYTHON" -c 'import pty, sys; pty.spawn(sys.argv[1:])' \
        env -u NO_COLOR TERM=xterm "$@" </dev/null
    out=$(tr -d '\r' <<<"$out" | sed 's/=0x[0-9a-f]*/=ADDRESS/g')
}

@test "on a terminal the labels are in colour, and the text is otherwise the same" {
    on_terminal NO_COLOR=1 "$CUWHY" "$PROGRAMS/sgemm_linked"
    local plain=$out
    on_terminal "$CUWHY" --log "$LOG" "$PROGRAMS/sgemm_linked"
    has "$out" $'cuwhy: \e[1;31merror[handle.null]:\e[0m '
    has "$out" $'cuwhy:   \e[1mhelp\e[0m  '
    same "$(sed -E $'s/\e[[][0-9;]+m//g' <<<"$out")" "$plain"
    lacks "$(<"$LOG")" '[0m'
    on_terminal NO_COLOR= CUWHY_TRACE=banana "$CUWHY" "$PROGRAMS/sgemm_linked"
    has "$out" $'cuwhy: \e[1;33mwarning:\e[0m ignoring'
}

@test "there is no colour under NO_COLOR or TERM=dumb, or where only stdout is a terminal" {
    for setting in NO_COLOR=1 TERM=dumb; do
        on_terminal "$setting" "$CUWHY" "$PROGRAMS/sgemm_linked"
        has "$out" "cuwhy: error[handle.null]: "
        lacks "$out" $'\e'
    done
    on_terminal sh -c '"$@" 2>findings' - "$CUWHY" "$PROGRAMS/sgemm_linked"
    has "$(<findings)" "cuwhy: error[handle.null]: "
    lacks "$(<findings)" $'\e'
    same "$(grep -v '^cuwhy:' findings)" ""
}
