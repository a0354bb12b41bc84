#!/usr/bin/env bats
# A refused call may hold pointers and sizes that the library never looked at. A repair would.
# shellcheck source=tests/repair/helpers.bash
source "$BATS_TEST_DIRNAME/helpers.bash"

# 8 dangles, and `fixed` can be read but not written.
PRELUDE='fixed = C.cast(C.CDLL(None).abort, C.c_void_p).value
def described(*attributes, **shape):
    d = descriptors(a=E4M3, k=17, **shape)
    for attribute, value, code in attributes:
        must("cublasLtMatmulDescSetAttribute", d["computeDesc"], attribute, host([value], code), struct.calcsize(code))
    return d'

# outcomes STATUSES CODE: the statuses of the calls in CODE, after which the context is alive.
outcomes() {
    standins_only "which pointer a real library reads before it refuses is not known"
    prints "$1 0" --fix "$PRELUDE"$'\n'"print($2, wait())"
}

@test "an answer to a query that cannot be written" {
    for place in Device Host; do
        outcomes "3 3 3 0" "*(call('cusolverDnXgesvd_bufferSize', m=8, workspaceInBytesOn$place=p) for p in (8, fixed, device(), host([0])))"
    done
}

@test "a heuristic's results that cannot be written" {
    outcomes "15 15 15 15 0" '*(raw("cublasLtMatmulAlgoGetHeuristic", handle("cublasLt"), *described().values(), made("cublasLtMatmulPreferenceCreate"), count, results, host([0]))
for count, results in ((1, 8), (1, fixed), (1, device()), (2**31 - 1, host([0] * 32)), (2, host([0] * 32))))'
}

@test "a scalar that cannot be read, in a call that would be sent again" {
    outcomes "7 7 0" 'gemm_ex(k=0, ldb=0, beta=8), *(call("cublasSgemv_v2", n=1, lda=0, alpha=p) for p in (8, host([1])))'
}

@test "a workspace that the GPU cannot reach" {
    outcomes "3 0" '*(call("cusolverDnSgesvdjBatched", m=33, lda=33, ldu=33, lwork=1 << 18, work=p) for p in (8, device()))'
    outcomes "15 0" '*(matmul(a=E4M3, k=17, workspace=p) for p in (4096, device()))'
}

@test "a negative stride that leads out of memory" {
    outcomes "15 15 0" '*(call("cublasGemmStridedBatchedEx", Atype=F16, batchCount=2, A=device() + 512, strideA=stride, strideC=256)
for stride in (-1 << 63, -1 << 50, -256))'
}

@test "a bias that ends outside memory" {
    outcomes "15 0" '*(call("cublasLtMatmul", **described((7, 4, "i"), (8, device(size=size), "q"))) for size in (2, 32))'
}

@test "a C that only stands in for one, beside a beta of 0 on the device" {
    outcomes "15 0" '*(call("cublasLtMatmul", **described((2, 1, "i"), m=15), alpha=device([1]), beta=device([0]), C=p) for p in (4096, device()))'
}

@test "an empty operand may be anywhere" {
    outcomes "0" 'gemm_ex(I8, b=F32, k=0, A=2**63 - 1)'
    same "$(fixes .rewrite)" '["upcast"]'
}

@test "a product of more pieces than would ever end" {
    outcomes "15" 'call("cublasGemmStridedBatchedEx_64", Atype=F16, batchCount=2**63 - 1, strideA=0, strideB=0, strideC=0)'
    has "$said" "it would take more than 1048576 pieces"
}
