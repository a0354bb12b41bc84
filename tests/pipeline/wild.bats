#!/usr/bin/env bats
# Whatever the libraries refuse without crashing, cuwhy survives too. See tests/wild/README.md.
# shellcheck source=tests/helpers.bash
source "$BATS_TEST_DIRNAME/../helpers.bash"

WILD=$ROOT/tests/wild
export PYTHONPATH=$PYTHONPATH:$ROOT/tests/sweep STANDIN_MEMORY_MIB=1024
SEED=${WILD_SEED:-wild}
# The functions of which cuwhy reads the most.
DECODED='Sgemm|Gemm|LtMatmul($|AlgoGetH|AlgoCheck)|Launch.*Kernel|DnX|Dn.(gesvd|syevj)'

# refused [OPTION...] -- ARGUMENT...: no call goes wrong, and the log is JSON that tells of them.
refused() {
    local options=()
    while [[ $1 != -- ]]; do options+=("$1") && shift; done
    cuwhy "${options[@]}" "$PYTHON" "$WILD/refused.py" --seed "$SEED ${options[*]}" "${@:2}"
    sed -i '/^cuwhy:/d' "$WORK/err"
    [[ $out =~ ^([0-9]+)\ calls,\ 0\ wrong$ ]] || same "$out" "0 wrong"
    local failed
    failed=$("$PYTHON" "$WILD/count_failures.py" "$LOG")
    ((failed > BASH_REMATCH[1] * 9 / 10))
}

refused_in_front_of_standins() {
    standins_only "a library that refuses everything passes cuwhy's own calls on to them"
    refused "$@" -- .=1 "$DECODED=2"
    option_acts "$@"
}

@test "every function is refused with wild arguments, and so is all that cuwhy asks" {
    refused -- --alone .=1
}

@test "every function is refused with wild arguments" {
    refused_in_front_of_standins
}

@test "every function is refused with wild arguments, under --trace, --metrics and --flight" {
    refused_in_front_of_standins --trace --metrics metrics.prom --flight flight
}

@test "every function is refused with wild arguments, under --check" {
    refused_in_front_of_standins --check
}

@test "every function is refused with wild arguments, under --fix" {
    refused_in_front_of_standins --fix
}

# differential LEAST_SURVIVORS ARGUMENT...
differential() {
    capture "$PYTHON" "$WILD/differential.py" "$CUWHY" --seed "$SEED" "${@:2}"
    [[ $out =~ ^([0-9]+)\ survived,\ [0-9]+\ refused,\ 0\ wrong$ ]] || same "$out" "0 wrong"
    ((BASH_REMATCH[1] >= $1))
    preload_acts
}

@test "a call with a wild argument that survives bare has the same status under cuwhy" {
    if [[ $FLOOR == gpu ]]; then
        differential 20 gpu 400 --restarts 3
    else
        differential 300 gpu 400 --restarts 30
    fi
}

@test "so it is on the real libraries, with null handles and wild descriptors" {
    standins_only "on a GPU, each of its many restarts might make a context"
    use_real_libraries
    differential 200 host 300 --restarts 100
}

@test "on a dead context, each sort of call has the status that it has bare" {
    local bare options
    capture "$PYTHON" "$WILD/dead_context.py"
    bare="$status $(grep '^=' "$WORK/out")"
    has "$bare" "= fault: 700"
    has "$bare" "= launch: 700"
    for options in "" "--trace --metrics metrics.prom --flight flight" --check --fix; do
        # shellcheck disable=SC2086
        cuwhy $options "$PYTHON" "$WILD/dead_context.py"
        same "$options: $status $(grep '^=' "$WORK/out")" "$options: $bare"
        saw_calls
    done
    option_acts --check --fix
}

@test "another library's handle is not asked for its modes" {
    calls --inject 'cublasSgemm*:status=7' \
        '[call("cublasSgemm_v2", handle=handle(owner)) for owner in ("cublas", "cusolverDn")]'
    same "$(log 'all_of("call") | map(select(.injected) | has("modes"))')" "[true,false]"
}

@test "--check does not walk a wild batch to its end" {
    cuwhy --check timeout 60 "$PYTHON" -c 'from gpu import *
call("cublasSgemmStridedBatched_64", ldc=1, strideA=-2**40, strideB=0, strideC=0, batchCount=2**62)'
    same "$status $(log 'all_of("call") | last.fn')" "0 cublasSgemmStridedBatched_64"
    option_acts --check
}
