#!/usr/bin/env bats
# What is said when a program ends: only what is true whether or not it handled its failures.
# shellcheck source=tests/helpers.bash
source "$BATS_TEST_DIRNAME/../helpers.bash"

TOO_MUCH='raw("cuMemAlloc_v2", host([0]), 1 << 50)'

@test "a failure that the program went on from is not offered as the cause of its death" {
    calls "f = kernel(); $TOO_MUCH; launch(f=f); wait(); exit(1)"
    same "$said" " the program went on using the GPU after 1 failure of a kind that programs often handle (memory.exhausted); --log has the details "
    calls "f = kernel(); launch(f=f); $TOO_MUCH; wait(); exit(1)"
    has "$said" "note[memory.exhausted]: cuMemAlloc_v2 failed: it could not allocate 1.0 PiB of device memory"
    has "$said" "exited with status 1: the note above may or may not be why"
}

@test "a failure that comes again at the end is printed, though the program went on from it before" {
    calls "f = kernel()"$'\n'"for last in (0, 1): $TOO_MUCH; last or launch(f=f)"$'\nexit(1)'
    has "$said" "note[memory.exhausted] in cuMemAlloc_v2 happened 2 times"
    lacks "$said" "went on"
}

@test "one line that fails by two ways through a library is printed once" {
    echo 'int first(int (*f)(void *, long), void *p) { return f(p, 1L << 50) + 1; }
int again(int (*f)(void *, long), void *p) { return f(p, 1L << 50) + 2; }' >retry.c
    cc -shared -fPIC -o libc10_cuda.so retry.c
    local each='getattr(C.CDLL("./libc10_cuda.so"), way)(library("cuda").cuMemAlloc_v2, host([0]))'
    calls $'context()\nfor way in ("first", "again"): '"$each"$'\nexit(1)'
    same "$(grep -c 'note\[memory.exhausted\]:' <<<"$err") $(grep -c 'happened 2 times' <<<"$err")" "1 1"
    calls $'context(); way = "first"\n'"$each"$'\n'"$each"$'\nexit(1)'
    same "$(grep -c 'note\[memory.exhausted\]:' <<<"$err")" 2
}

@test "an error before a good exit may have been handled, and one that --check finds cannot have been" {
    calls 'gemm_ex(ldb=1)'
    has "$said" "exited with status 0: unless it handled that, its results may be wrong"
    calls --check 'call("cublasSscal_v2", n=300, x=device(size=1024))'
    has "$said" "--check found 1 error, and the program exited with status 0: its results are suspect"
}

@test "a finding says when its call was made, however late it is logged" {
    calls 'import time; call("cusolverDnSpotrf"); made_at = time.time(); time.sleep(0.05); wait(); print(made_at)'
    same "$(log "all_of(\"finding\") | map([.rule, .call_time <= $out, .time > $out])")" '[["info.not-positive-definite",true,true]]'
}
