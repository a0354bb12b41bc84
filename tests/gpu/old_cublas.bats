#!/usr/bin/env bats
# What the real cuBLAS computes when it takes an old one's calls.
# shellcheck source=tests/old_cublas.bash
source "$BATS_TEST_DIRNAME/../old_cublas.bash"

@test "library: CUBLAS_TENSOR_OP_MATH does not narrow an f32 product in the newer cuBLAS" {
    # 1 + 2^-12 is 1 in both f16 and TF32.
    local product='p = Product(512, 512, 512); must("cublasSetMathMode", handle("cublas"), 1)
p.show(A=filled(1 + 2**-12, 512 * 512))'
    prints "0 1027.0" "$product"
    wheel -DMAJOR=10
    prints "0 1027.25" --fix "import via_old; $product"
}

@test "library: an f16 product with an old compute type keeps its last term" {
    wheel -DMAJOR=10
    prints "0 3073.0" --fix 'import via_old
a, c = filled(1, 128 * 3073, "e"), filled(0, 128 * 128)
sizes = {"m": 128, "n": 128, "k": 3073, "lda": 128, "ldb": 3073, "ldc": 128}
print(gemm_ex(F16, F32, compute=F32, algo=99, A=a, B=a, C=c, **sizes), *set(read(c, 128 * 128)))'
}
