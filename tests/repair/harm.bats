#!/usr/bin/env bats
# What a repair must not do to the program around it. tests/gpu/repairs.bats has the large cases.
# shellcheck source=tests/repair/helpers.bash
source "$BATS_TEST_DIRNAME/helpers.bash"

HARMLESS=("$PYTHON" "$ROOT/tests/programs/harmless.py")
LENGTHS=(2561 3072 3073 3074 6145)

@test "control: the library drops the last term of some long sums" {
    for via in ex lt; do
        capture "${HARMLESS[@]}" sums_of_ones $via 68 "${LENGTHS[@]}"
        [[ $FLOOR == standins || $out != "[]" ]] || skip "this cuBLAS does not have the split-K bug"
        has "$out" 3073
    done
}

@test "an upcast does not meet the split-K bug, in any form of product" {
    for via in ex strided array lt; do
        cuwhy --fix "${HARMLESS[@]}" sums_of_ones $via 64 "${LENGTHS[@]}"
        same "$via $out $(fixes .rewrite | jq -c '[length, unique]')" "$via [] [5,[\"upcast\"]]"
    done
}

@test "nor do the pieces of a tiled product" {
    cuwhy --fix --inject 'cublasGemmEx:status=13:if=m>64' "${HARMLESS[@]}" sums_of_ones ex 68 3073
    same "$out $(fixes .rewrite)" '[] ["tile"]'
}

@test "a release that has no such bug chooses its own algorithm" {
    standins_only "they can claim any release"
    local no_lt=(--fix --inject 'cublasLtMatmul:status=13' "${HARMLESS[@]}" sums_of_ones ex 64 3073)
    STANDIN_CUBLASLT=13.8.0 cuwhy "${no_lt[@]}"
    same "$status $out $(fixes .message)" '0 [] ["ran with CUDA_R_16F inputs, a CUDA_R_32F output and CUBLAS_COMPUTE_32F"]'
    cuwhy "${no_lt[@]}"
    has "$(fixes .message)" "ran with CUDA_R_32F inputs"
}

@test "a rewrite that would meet another known bug gives way to one that does not" {
    standins_only "they can claim any release"
    STANDIN_CUBLAS=12.6.0 prints 0 --fix 'print(gemm_ex(k=0, ldb=0))'
    has "$(fixes .message)" "ran with ldb = 1"
    # Before 12.6, k = 0 can raise a floating-point exception.
    STANDIN_CUBLAS=12.5.3 prints 0 --fix 'print(gemm_ex(k=0, ldb=0))'
    has "$(fixes .message)" "ran on aligned copies"
}

@test "an int8 product with an idle leading dimension also has its k padded" {
    prints "0 17" --fix 'ones, c = filled(1, 1024, "b"), device()
print(gemm_ex(I8, I32, 72, transa=T, n=1, k=17, lda=32, ldb=4, A=ones, B=ones, C=c, alpha=host([1], "i")), *set(read(c, 16, "i")))'
    has "$said" "with k padded"
}

@test "a limit of one release is not foreseen for another, whose refusal is still repaired" {
    standins_only "they can claim any release"
    local code='print(call("cusolverDnSgesvd", m=8), call("cusolverDnSpotrsBatched", nrhs=2), call("cusolverDnSgesvdjBatched", m=33, lda=33, ldu=33),
call("cublasSmatinvBatched", n=33, lda=33, lda_inv=33, info=device()), gemm_ex(k=0, ldb=0), gemm_ex(F16, b=F32))'
    prints "0 0 0 0 0 0" --fix "$code"
    same "$(fixes .call.status)" '[null,null,null,null,null,null]'
    for releases in 12.3.0,13.4.0 11.7.5,12.9.1; do
        STANDIN_CUSOLVER=${releases%,*} STANDIN_CUBLAS=${releases#*,} prints "0 0 0 0 0 0" --fix "$code"
        same "$(fixes .call.status)" '[3,3,3,7,7,15]'
    done
}

@test "a later release is given a long batch before it is cut, and an earlier one is not" {
    standins_only "they can claim any release"
    local code='w = device(); print(call("cusolverDnXsyevBatched", n=1, lda=1, A=filled(1, 70000), W=w, info=device(),
bufferOnDevice=device(), workspaceInBytesOnDevice=1, batchSize=70000) is not None)'
    STANDIN_CUSOLVER=11.7.5 prints True --fix "$code"
    same "$(log 'map(.call.status // .status | values)')" '[0]'
    STANDIN_CUSOLVER=12.3.0 prints True --fix "$code"
    [[ $(log 'map(.call.status // .status | values) | first') != 0 ]]
}

@test "concurrent repairs never wait for the GPU, with memory pools or without" {
    standins_only "they count the waits"
    for model in sm_90 sm_50; do
        STANDIN_GPU=$model STANDIN_MEMORY_MIB=256 cuwhy --fix "${HARMLESS[@]}" count_waits
        same "$out $(log last.fixed)" "0 True 140"
    done
}

@test "concurrent repairs neither wait for a long kernel nor break a capture" {
    [[ $FLOOR == gpu ]] || skip "needs a GPU: the stand-ins finish all work at once"
    cuwhy --fix "${HARMLESS[@]}" beside_a_long_kernel
    same "$out $(log last.fixed)" "True 0 100"
}

@test "a graph that holds a repair can be cloned, and the clone instantiated twice" {
    cuwhy --fix "${HARMLESS[@]}" graph_copies
    same "$out $(fixes .rewrite)" '32.0 ["upcast"]'
}

@test "a graph's repairs share their scratch, which is given back after the graph" {
    standins_only "other tests share the GPU's memory; tests/gpu/repairs.bats has this one too"
    cuwhy --fix "${HARMLESS[@]}" graph_memory
    same "$out $(log last.fixed)" "17 17 0 25"
}

@test "raising an idle leading dimension does not lead into the split-K bug" {
    prints "0 3073" --fix 'a, c = filled(1, 128 * 3073, "e"), device()
print(gemm_ex(F16, F32, m=128, n=1, k=3073, lda=128, ldb=1, ldc=128, A=a, B=a, C=c, beta=host([0])), *{int(x) for x in read(c, 128)})'
}

@test "a product does without cuBLASLt's workspace where the GPU is full" {
    standins_only "other tests share the GPU"
    STANDIN_MEMORY_MIB=256 prints "0 3073" --fix=upcast 'a, c = filled(1, 128 * 3073, "e"), device(); handle("cublas"); leave_free(0)
given = dict.fromkeys(("m", "n", "lda", "ldb", "ldc"), 128) | dict(k=3073, transb=T, A=a, B=a, C=c)
print(gemm_ex(F16, F32, 64, alpha=host([1], "e"), beta=host([0]), **given), *{int(x) for x in read(c, 128)})'
}

@test "a workspace of cuwhy's comes with U and V, where only singular values are wanted" {
    prints "0 0" --fix 'call("cusolverDnXgesvd_bufferSize", m=8, n=16)
print(call("cusolverDnXgesvdp", jobz=0, A=device(diagonal()), U=0, V=0, h_err_sigma=host([0], "d"), workspaceInBytesOnDevice=0), wait())'
    same "$(fixes .rewrite)" '["transpose","workspace"]'
}

@test "the hundredth live graph is repaired as the first was" {
    standins_only "they can have little memory"
    STANDIN_MEMORY_MIB=24 cuwhy --fix "${HARMLESS[@]}" many_graphs
    same "$status $(log last.fixed)" "0 100"
}

@test "a call whose answer on the host cannot be written is left alone" {
    local code='import mmap; libc = C.CDLL(None); libc.mmap.restype = C.c_void_p
page = libc.mmap(None, 4096, ACCESS, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS, -1, 0)
print(call("cusolverDnSgesvdaStridedBatched", jobz=0, rank=16, d_A=device(diagonal()), strideA=256, ldu=1, ldv=1, h_R_nrmF=page, batchSize=1, lwork=0))'
    prints 3 --fix "${code/ACCESS/mmap.PROT_READ}"
    prints 0 --fix "${code/ACCESS/mmap.PROT_READ | mmap.PROT_WRITE}"
}
