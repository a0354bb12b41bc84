#!/usr/bin/env bats
# That `make test-sanitized` would notice a fault.
# shellcheck source=tests/helpers.bash
source "$BATS_TEST_DIRNAME/../helpers.bash"

@test "the library is instrumented, and a fault planted beside it fails a test" {
    [[ $SANITIZER ]] || skip "only make test-sanitized has a sanitizer"
    local -A hook=([address]=__asan_report [undefined]=__ubsan_handle [thread]=__tsan_write)
    local -A fault=([address]=heap-buffer-overflow [undefined]="integer overflow" [thread]="data race")
    has "$(nm -Du "$LIBCUWHY")" "${hook[$SANITIZER]}"
    cc -g -shared -fPIC -fsanitize="$SANITIZER" -o planted.so "$ROOT/tests/sanitizers/planted.c"
    capture env LD_PRELOAD="$LIBCUWHY:$WORK/planted.so" true
    has "$(clear_away && echo passed)" "${fault[$SANITIZER]}"
}
