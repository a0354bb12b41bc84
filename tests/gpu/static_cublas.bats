#!/usr/bin/env bats
# shellcheck source=tests/helpers.bash
source "$BATS_TEST_DIRNAME/../helpers.bash"

build_static() {
    [[ -f $CUDA_LIB/libcublas_static.a ]] || skip "this toolkit has no static cuBLAS"
    cc -g -isystem "$CUDA_ROOT/include" -o static "$ROOT/tests/gpu/static_cublas.c" -L"$CUDA_LIB" \
        -lcublas_static -lcublasLt_static -lculibos -lcudart_static -lstdc++ -lm -ldl -lrt -pthread
}

@test "a program with cuBLAS linked in has its driver calls reported, and is told what is unseen" {
    build_static
    cuwhy ./static
    same "$out" 13
    has "$said" "error[capture.default-stream]"
    has "$said" "static has cuBLAS linked in statically, so cuwhy sees only the driver calls"
    has "$said" "main static_cublas.c:"
    echo "# ${err//$'\n'/$'\n'# }" >&3
}

@test "under --check the same program's cuBLAS call is seen" {
    build_static
    cuwhy --check ./static
    same "$out" 13
    has "$said" "error[capture.default-stream]: cublasSgemm_v2 failed"
    lacks "$said" "linked in statically"
}
