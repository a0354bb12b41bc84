#!/usr/bin/env bats
# Solvers that return success and leave the failure in `info`.
# shellcheck source=tests/helpers.bash
source "$BATS_TEST_DIRNAME/../helpers.bash"

@test "a matrix that is not positive definite" {
    fires info.not-positive-definite "not positive definite at minor 3" \
        'call("cusolverDnSpotrf", A=device(diagonal(1, 2, -3)))'
    fires info.not-positive-definite "at minor 2 (info = 2 for matrix 1; 1 of the batch failed" \
        'call("cusolverDnSpotrfBatched", batchSize=2, Aarray=device([device(diagonal()), device(diagonal(1, -1))], "Q"))'
    for routine in sygvd sygvj; do
        fires info.not-positive-definite "B is not positive definite at minor 3" \
            "call('cusolverDnS$routine', A=device(diagonal()), B=device(diagonal(1, 2, -3)))"
    done
    misses info.not-positive-definite 'call("cusolverDnSpotrf", A=device(diagonal(1, 2, 3)))'
}

@test "a singular matrix" {
    fires info.singular "singular at pivot 7" 'call("cusolverDnSgetrf", A=device(diagonal(1, 1, 1, 1, 1, 1, 0)))'
    misses info.singular 'call("cusolverDnSgetrf", A=device(diagonal(1, 1, -1)))'
}

@test "an iteration that does not converge" {
    fires info.no-convergence "did not converge" 'call("cusolverDnSsyevd", A=device([NAN] * 256), work=device(size=1 << 23), lwork=1 << 21)'
    misses info.no-convergence 'call("cusolverDnSsyevd", A=device(diagonal(0)), work=device(size=1 << 23), lwork=1 << 21)'
}

@test "an illegal argument that is reported only in info" {
    fires info.illegal-argument "returned success, but lda is 2, and must be at least 16" 'call("cusolverDnSgetrf", lda=2)'
    misses info.illegal-argument 'call("cusolverDnSgetrf")'
}

@test "it is logged when seen, and printed once, at exit, with the place of the call" {
    cat >solve.py <<'END'
import sys
from gpu import *
for _ in range(3):
    call("cusolverDnSpotrf")
wait()
print(open(sys.argv[1]).read().count('"finding"'), file=sys.stderr, flush=True)
END
    cuwhy "$PYTHON" solve.py "$LOG"
    same "$status ${err%%$'\n'*}" "0 3"
    same "$(grep -c 'returned success' <<<"$err")" 1
    has "$said" "solve.py:4"
    has "$said" "happened 3 times"
}

@test "reading info adds no wait" {
    standins_only "their driver counts waits"
    local code='h, x = handle("cusolverDn"), device(); before = raw("standinWaitCount")
call("cusolverDnSpotrf", A=x, Workspace=x + 4096, devInfo=x + 65536); print(raw("standinWaitCount") - before)'
    capture "$PYTHON" -c "from gpu import *; $code"
    local bare=$out
    calls "$code"
    same "$out" "$bare"
    has "$said" info.not-positive-definite
}

@test "info is not read under capture" {
    calls 'h, x = handle("cusolverDn"), device(); pointers = device([x], "Q"); s = capture(); must("cusolverDnSetStream", h, s)
assert not call("cusolverDnSpotrfBatched", Aarray=pointers, infoArray=x + 65536)
graph = C.c_void_p(); must("cuStreamEndCapture", s, ref(graph))
must("cuGraphLaunch", made("cuGraphInstantiateWithFlags", graph, 0), s); wait()'
    same "$status $err" "0 "
    saw_calls
    fires info.not-positive-definite "" 'call("cusolverDnSpotrfBatched", Aarray=device([device()], "Q"), infoArray=device()); wait()'
}

@test "a context that is reset takes nothing of ours with it" {
    calls 'call("cusolverDnSpotrf"); wait(); must("cusolverDnDestroy", handle("cusolverDn")); must("cuDevicePrimaryCtxReset_v2", 0)'
    same "$status" 0
    has "$said" info.not-positive-definite
}

@test "solves that share a helper keep their own callers" {
    cat >solve.py <<'END'
from gpu import *
def solve(sign): call("cusolverDnSpotrf", A=device(diagonal(sign))); wait()
for sign in 1, 1, -1:
    solve(1)
    solve(sign)
END
    cuwhy "$PYTHON" solve.py
    has "$said" "solve.py:2"
    has "$said" "solve.py:5"
    lacks "$said" "solve.py:4"
}
