#!/usr/bin/env bats
# shellcheck source=tests/helpers.bash
source "$BATS_TEST_DIRNAME/../helpers.bash"

@test "a matrix with more columns than rows" {
    fires solver.wide-matrix "15 x 16" 'call("cusolverDnZgesvd", m=15)'
    fires solver.wide-matrix "15 x 16" 'call("cusolverDnXgesvd_bufferSize", m=15)'
    misses solver.wide-matrix 'assert call("cusolverDnSgesvd", jobu="?")'
}

@test "a workspace that fits 32 bits as elements but not as bytes" {
    fires workspace.bytes-overflow "the size in bytes does not" \
        'call("cusolverDnDsyevd_bufferSize", jobz=1, n=10000, lda=10000)'
    same "$err" ""
    misses workspace.bytes-overflow 'call("cusolverDnSsyevd_bufferSize", jobz=1, n=10000, lda=10000)'
}

@test "a batched routine past its size" {
    local size='m=33, lda=33, ldu=33'
    fires solver.batched-size "at most 32 x 32, and these are 33 x 16" "call('cusolverDnSgesvdjBatched', $size)"
    fires solver.batched-size "33 x 33" 'call("cublasSmatinvBatched", n=33, lda=33, lda_inv=33)'
    misses solver.batched-size "assert call('cusolverDnSgesvdjBatched', m=32, lda=32, ldu=32, lwork=1)"
}

@test "a batch that is too long" {
    local solve='def solve(count):
    sizes, problem = [C.c_size_t(), C.c_size_t()], dict(n=3, lda=3, batchSize=count, A=device(size=1 << 22), W=device())
    call("cusolverDnXsyevBatched_bufferSize", **problem, workspaceInBytesOnDevice=ref(sizes[0]), workspaceInBytesOnHost=ref(sizes[1]))
    work = made("cuMemAlloc_v2", sizes[0].value)
    return call("cusolverDnXsyevBatched", **problem, bufferOnDevice=work, workspaceInBytesOnDevice=sizes[0].value)'
    fires solver.batch-count "its batch has 65536 matrices, and it fails above 65535" $'0\n'"$solve"$'\nsolve(65536)'
    misses solver.batch-count $'0\n'"$solve"$'\nassert not solve(65535)'
}

@test "a matrix with more elements than Xgesvdp counts" {
    standins_only "a GPU needs 50 GB for it"
    fires solver.too-many-elements "2200000 x 1024" 'call("cusolverDnXgesvdp", econ=1, m=2200000, n=1024, lda=2200000, ldu=2200000, ldv=1024)'
    misses solver.too-many-elements 'assert call("cusolverDnXgesvdp", econ=1, m=2000000, n=1024, lda=2000000, ldu=2000000, ldv=1024, dataTypeS=F64)'
}

@test "a workspace query that overflows, with the limit that the library gives" {
    fires workspace.overflow "23200 x 23200, the workspace overflows a 32-bit int (at most 2147483647); the query holds for n up to 23154" \
        'call("cusolverDnSsyevd_bufferSize", jobz=1, n=23200, lda=23200)'
    has "$said" "use the 64-bit form, cusolverDnXsyevd"
    fires workspace.overflow "with econ = 0" 'call("cusolverDnSgesvdj_bufferSize", econ=0, m=300000, n=64, lda=300000, ldu=300000, ldv=64)'
    misses workspace.overflow 'assert call("cusolverDnXgesvd_bufferSize", m=30000, n=30001, lda=30000)'
}

@test "a workspace query that succeeds with a wrapped answer" {
    local query='call("cusolverDnSgesvdj_bufferSize", jobz=1, econ=0, m=n, n=n, lda=n, ldu=n, ldv=n)'
    fires workspace.wrapped "its answer, lwork = 0, is wrong" "n = 33000; $query"
    has "$said" "warning[workspace.wrapped]"
    misses workspace.wrapped "n = 32719; $query"
}

@test "a workspace that is too small" {
    fires workspace.too-small "its workspace is 1 elements (lwork), and cusolverDnSgesvdjBatched_bufferSize asks for" \
        'call("cusolverDnSgesvdjBatched", lwork=1)'
    fires workspace.too-small "is about to go wrong" --check 'call("cusolverDnSsyevd", lwork=1)'
    misses workspace.too-small --check 'size = C.c_int(); call("cusolverDnSsyevd_bufferSize", lwork=ref(size))
call("cusolverDnSsyevd", lwork=size.value, work=device(size=4 * size.value))'
}

@test "a query is not blamed on a leading dimension, which it does not read" {
    fires solver.wide-matrix "70 x 100" 'call("cusolverDnXgesvd_bufferSize", m=70, n=100, lda=1)'
}

@test "a tall thin SVD whose workspace overflows" {
    fires workspace.overflow "2200000 x 1024, the workspace overflows" \
        'call("cusolverDnSgesvdj_bufferSize", jobz=1, econ=1, m=2200000, n=1024, lda=2200000, ldu=2200000, ldv=1024)'
}
