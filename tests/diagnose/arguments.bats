#!/usr/bin/env bats
# shellcheck source=tests/helpers.bash
source "$BATS_TEST_DIRNAME/../helpers.bash"

GEMM_FORMS='["cublas" + name for name in "Sgemm_v2 Dgemm_v2_64 Cgemm3m Zgemm_v2 Hgemm SgemmEx GemmEx GemmEx_64 \
SgemmBatched DgemmStridedBatched GemmBatchedEx GemmStridedBatchedEx_64".split()]'

# blamed_on VERSION CODE: the rules that fire where cuBLAS and cuSOLVER claim that version.
blamed_on() {
    standins_only "they can claim any release"
    STANDIN_CUBLAS=$1 STANDIN_CUBLASLT=$1 STANDIN_CUSOLVER=$1 calls "assert $2"
    same "$status $(log 'all_of("finding") | length')" "0 1"
    rule=$(log 'all_of("finding")[0].rule')
}

illegal_on() { blamed_on "$@" && same "$rule" argument.invalid-enum; }
undecided_on() { blamed_on "$@" && lacks "$rule" argument.invalid-enum; }

@test "a short leading dimension" {
    fires argument.leading-dimension \
        "ldb is 127, and must be at least 128, the rows of B as it is stored (k, since transb is CUBLAS_OP_N)" \
        'call("cublasSgemm_v2", k=128, ldb=127)'
    fires argument.leading-dimension "lda is 16, and must be at least 32, the rows of A as it is stored (k, since transa is CUBLAS_OP_T)" \
        'call("cublasSgemm_v2", transa=T, k=32, ldb=32)'
    fires argument.leading-dimension "ldb is 0, and must be at least 1" 'gemm_ex(k=0, ldb=0)'
    misses argument.leading-dimension 'assert gemm_ex(F16, F64, k=128, ldb=128)'
}

@test "sizes and leading dimensions are checked in every GEMM form" {
    calls "[call(name, ldc=15) and call(name, n=-1) for name in $GEMM_FORMS]"
    same "$(log 'all_of("finding") | group_by(.rule) | map([.[0].rule, length])')" \
        '[["argument.leading-dimension",12],["argument.negative-size",12]]'
    fires argument.leading-dimension "lda_array[1] is 3, and must be at least 16" 'grouped(lda=3)'
    fires argument.leading-dimension "Bdesc.ld is 8, and must be at least 16" 'matmul(Bdesc=(F32, 16, 16, 8))'
    has "$said" "with A 16x16 CUDA_R_32F ld=16, B 16x16 CUDA_R_32F ld=8"
}

@test "cuBLASLt's C may have a leading dimension of 0, to be broadcast" {
    fires argument.null-pointer "D is NULL" 'matmul(Cdesc=(F32, 16, 16, 0), D=0)'
    fires argument.leading-dimension "Cdesc.ld is 8" 'matmul(Cdesc=(F32, 16, 16, 8))'
}

@test "a negative size" {
    fires argument.negative-size "k is -2" 'call("cublasSgemm_v2", k=-2)'
    fires argument.negative-size "m_array[1] is -1" 'grouped(m=-1)'
    misses argument.negative-size 'assert call("cublasSgemm_v2", k=0, ldc=1)'
}

@test "a size that wrapped past 32 bits" {
    fires argument.wrapped-size "n is -2147483640, which is what 2147483656 becomes" 'call("cublasSgemm_v2", n=2**31 + 8)'
    has "$said" "call cublasSgemm_v2_64"
    lacks "$said" "needs cuBLAS 12"
    misses argument.wrapped-size 'assert call("cublasSgemm_v2_64", n=-2147483640)'
    [[ $FLOOR == standins ]] || return 0
    STANDIN_CUBLAS=11.11.3 calls 'call("cublasSgemm_v2", n=2**31 + 8)'
    has "$said" "call cublasSgemm_v2_64, which needs cuBLAS 12 or later"
}

@test "sizes and leading dimensions of the other BLAS levels and the solvers" {
    fires argument.leading-dimension "lda is 4, and must be at least 5, the rows of A as it is stored (kl+ku+1)" \
        'call("cublasSgbmv_v2", kl=2, ku=2, lda=4)'
    fires argument.leading-dimension "(n, since side is CUBLAS_SIDE_RIGHT)" 'call("cublasStrsm_v2", side=1, n=20)'
    fires argument.leading-dimension "ldu is 1, and must be at least 16" 'call("cusolverDnSgesvd", jobu="A", ldu=1)'
    misses argument.leading-dimension 'assert call("cusolverDnSgesvd", m=15, ldu=1, ldvt=1)'
}

@test "an increment of zero" {
    fires argument.zero-increment "incy is 0" 'call("cublasSsymv_v2", incy=0)'
    misses argument.zero-increment 'assert call("cublasSgemv_v2", incy=0, x=0)'
}

@test "gemv's increments are held to the manual, on a release that was not measured" {
    standins_only "they can claim any release"
    STANDIN_CUBLAS=12.5.3 fires argument.zero-increment "incy is 0" 'call("cublasSgemv_v2", incy=0, x=0)'
}

@test "a value that an enum or a job letter does not take" {
    fires argument.invalid-enum "transa is 78, which is not a value" 'call("cublasSgemm_v2", transa="N")'
    has "$said" "pass one of CUBLAS_OP_N, CUBLAS_OP_T, CUBLAS_OP_C; 78 is the letter 'N'"
    fires argument.invalid-enum "jobu is 'a', and must be one of the letters ASON" 'call("cusolverDnSgesvd", jobu="a")'
    has "$said" "pass it in upper case"
    misses argument.invalid-enum 'assert gemm_ex(compute=F32, transa=2, A=0)'
}

@test "an unknown value of an enum that grows is illegal only in a release whose headers were read" {
    local code version
    for code in 'gemm_ex(a=99)' 'gemm_ex(compute=90)' 'gemm_ex(algo=500)' 'call("cublasSetMathMode", mode=64)' \
        'raw("cublasLtMatmulDescSetAttribute", made("cublasLtMatmulDescCreate", 68, F32), 60, host([0]), 4)'; do
        illegal_on 13.1.0 "$code"
        undecided_on 13.99.0 "$code"
    done
    illegal_on 12.4.2 'gemm_ex(algo=500)'
    has "$said" "algo is 500, which the headers of cuBLAS 12.4.2 do not define"
    # A later generation, a later patch, a minor release that was not read, and no version.
    for version in 14.0.0 13.1.99 12.7.0 0.0.0; do undecided_on "$version" 'gemm_ex(algo=500)'; done
    illegal_on 12.0.4 'call("cusolverDnXpotrf", dataTypeA=99)'
    undecided_on 12.99.0 'call("cusolverDnXpotrf", dataTypeA=99)'
}

@test "a transpose or a triangle is judged in any release" {
    illegal_on 14.0.0 'gemm_ex(transa=7)'
    illegal_on 0.0.0 'call("cusolverDnSpotrf", uplo=7)'
}

@test "a value that is newer than the loaded release is illegal there" {
    illegal_on 13.1.0 'gemm_ex(a=CUDA_R_8F_UE5M3)'
    has "$said" "Atype is CUDA_R_8F_UE5M3, which the headers of cuBLAS 13.1.0 do not define"
    has "$said" "use a release of cuBLAS that has it"
    undecided_on 13.11.0 'gemm_ex(a=CUDA_R_8F_UE5M3)'
    undecided_on 14.0.0 'gemm_ex(a=CUDA_R_8F_UE5M3)'
    local emulated='gemm_ex(compute=CUBLAS_COMPUTE_32F_EMULATED_16BFX9, A=0)'
    illegal_on 12.8.4 "$emulated"
    illegal_on 12.7.0 "$emulated"
    undecided_on 12.9.0 "$emulated"
}

@test "the flags of a math mode may be combined" {
    standins_only "a library that refuses every mode is put before them"
    echo 'int cublasSetMathMode(void) { return 7; }
int cublasGetProperty(int part, int *value) { *value = (int[]){13, 1, 0}[part]; return 0; }' >refuses.c
    cc -shared -fPIC -o libcublas.so.13 refuses.c
    LD_LIBRARY_PATH=$WORK:$LD_LIBRARY_PATH calls '[raw("cublasSetMathMode", 8, flag | 3) for flag in (16, 64)]'
    same "$(log 'all_of("finding") | map(.rule == "argument.invalid-enum")')" '[false,true]'
}

@test "a null pointer" {
    fires argument.null-pointer "cublasSgemm_v2 failed: B is NULL" 'call("cublasSgemm_v2", B=0)'
    fires argument.null-pointer "result is NULL" 'call("cublasSnrm2_v2", result=0)'
    misses argument.null-pointer 'assert call("cusolverDnSgesvd", m=15, U=0, VT=0, rwork=0)'
}

@test "arguments that disagree with each other" {
    fires argument.out-of-range "k is 9, and must be at most 8 (n)" 'call("cusolverDnSorgqr", n=8, k=9)'
    fires argument.out-of-range "iu is 17, and must be at most 16" 'call("cusolverDnSsyevdx", range=1002, il=1, iu=17)'
    fires argument.out-of-range "vl is 2 and vu is 1" 'call("cusolverDnSsyevdx", range=1003, vl=2, vu=1)'
    misses argument.out-of-range 'assert call("cusolverDnSsyevdx", range=1001, il=0, iu=99, work=0)'
}

@test "an option that the routine lacks" {
    fires argument.unsupported-option "both 'O'" 'call("cusolverDnSgesvd", jobu="O", jobvt="O")'
    fires argument.unsupported-option "trans is CUBLAS_OP_T" 'call("cublasSgelsBatched", trans=T)'
    misses argument.unsupported-option 'assert not call("cusolverDnSgesvd", jobu="O", jobvt="S")'
}

@test "a transpose that unmqr lacks" {
    standins_only "the recording has no such call"
    fires argument.unsupported-option "trans is CUBLAS_OP_T" 'call("cusolverDnCunmqr", trans=T)'
    has "$said" "pass CUBLAS_OP_C"
}

@test "a size just below 2^31" {
    local huge='gemm_ex(F16, F16, m=1, k=1, lda=1, ldb=1, n=2**31 - 1'
    fires argument.huge-size "n is 2147483647" "$huge, ldc=1)"
    misses argument.huge-size "assert $huge, ldc=1, A=0)"
}
