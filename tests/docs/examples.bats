#!/usr/bin/env bats
# The five public failures that examples/ reproduces.
# shellcheck source=tests/helpers.bash
source "$BATS_TEST_DIRNAME/../helpers.bash"

@test "an ignored cooperative launch, and the empty grid that follows from it" {
    cuwhy "$EXAMPLES/cooperative_grid"
    same "$status $out" "0 Done"
    has "$said" "sort_edges was not launched: a cooperative grid must fit on the GPU all at once, and 4096 blocks were asked for where"
    has "$said" "at merge_graph cooperative_grid.c:"
    has "$said" "gather_edges was not launched: its grid is 0x1x1"
    has "$said" "this follows the failed launch of sort_edges"
    has "$said" "exited with status 0: unless it handled those, its results may be wrong"
}

@test "a program with no code for this GPU" {
    cuwhy "$EXAMPLES/no_code_for_gpu"
    has "$said" "error[module.no-code]: square_norms was not"
    has "$said" "$EXAMPLES/no_code_for_gpu has no code for this GPU"
    has "$said" "it holds code for sm_75 and no PTX"
}

@test "half-precision compute on a GPU older than sm_53" {
    standins_only "they can play a Quadro M3000M"
    STANDIN_GPU=sm_50 cuwhy "$EXAMPLES/half_gemm_old_gpu"
    same "$status" 1
    has "$said" "CUBLAS_COMPUTE_16F needs a GPU of sm_53 or later, and the Quadro M3000M is sm_50"
}

@test "half-precision compute works on a newer GPU, and can be made to fail there" {
    behaves_as_bare "$EXAMPLES/half_gemm_old_gpu"
    same "$status" 0
    cuwhy --inject 'cublasGemm*Ex:status=15:if=computeType==CUBLAS_COMPUTE_16F' "$EXAMPLES/half_gemm_old_gpu"
    same "$status" 1
    has "$said" "half_gemm_old_gpu.c:"
}

@test "a workspace whose size in bytes overflows 32 bits" {
    cuwhy "$EXAMPLES/workspace_in_bytes"
    same "$status" 1
    has "$said" "note[workspace.bytes-overflow]: cusolverDnDsyevd_bufferSize succeeded, but it asks for a workspace"
    has "$said" "workspace_in_bytes.c:"
}

@test "the SVD of a wide matrix" {
    cuwhy "$EXAMPLES/wide_svd"
    has "$said" "cusolverDnDgesvd failed: it needs m >= n, and this matrix is 70 x 100"
}
