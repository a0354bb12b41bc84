#!/usr/bin/env bats
# The aarch64 build, under qemu-user, against the stand-in driver and libraries that only answer.
# shellcheck source=tests/helpers.bash
source "$BATS_TEST_DIRNAME/../helpers.bash"

CROSS=aarch64-linux-gnu
ARM=$PROGRAMS/aarch64
ARM_PROGRAMS=$ARM/tests
# Pointer authentication is on, with a cipher that is quick to emulate. SVE is off: with large
# pages, qemu 7 faults its loads from the end of the loader's last page.
EMULATOR=(qemu-aarch64 -cpu "max,sve=off,pauth-impdef=on" -L "/usr/$CROSS")

have_tools() { type "$CROSS-gcc" "$CROSS-g++" qemu-aarch64 &>/dev/null; }

cross_make() { MAKEFLAGS='' make -C "$ROOT" -s -j"$(nproc)" BUILD="$ARM" CUDA_HOME="$CUDA_ROOT" "$@"; }

setup_file() {
    have_tools || return 0
    cross_make CC="$CROSS-gcc" all "$ARM/examples/cooperative_grid"
    cross_make {CC="$CROSS-gcc",CXX="$CROSS-g++"}" -mbranch-protection=standard" \
        "$ARM_PROGRAMS"/{bind,next,every_function,conventions/{lazy,now},fake/uses_{12,13}.so}
}

need_tools() { have_tools || skip "needs the cross compilers and qemu-user: scripts/setup arm"; }

# emulated [QEMU_OPTION...] PROGRAM [ARGUMENT...], with the library preloaded and a fresh log.
emulated() {
    need_tools
    rm -f "$LOG"
    capture "${EMULATOR[@]}" -E LD_LIBRARY_PATH="$ARM_PROGRAMS/fake" \
        -E LD_PRELOAD="$ARM/lib/libcuwhy.so" -E CUWHY_LOG="$LOG" "$@"
}

traced() { emulated -E CUWHY_TRACE=1 "$@"; }

gemm_is_logged() {
    same "$status $out" "0 113"
    same "$(log 'all_of("call") | map([.fn, .status, (.args | del(.alpha, .beta))])')" \
        '[["cublasSgemm_v2",113,{"handle":"0x0","transa":"CUBLAS_OP_T","transb":"CUBLAS_OP_N","m":2,"n":3,"k":5,"A":"0xa000","lda":7,"B":"0xb000","ldb":11,"C":"0xc000","ldc":13}]]'
}

@test "aarch64: a failing GEMM is logged with its arguments, and its callers' lines" {
    emulated "$ARM_PROGRAMS/bind" local uses_13.so call_linked
    gemm_is_logged
    local line
    line=$(grep -n 'sgemm(NULL' "$ROOT/tests/programs/sgemm.h")
    has "$said" "sgemm.h:${line%%:*}"
    has "$(log '[.. | .function? | strings] | join(" ")')" "call_sgemm call_linked reach main"
}

@test "aarch64: a refused launch is diagnosed, with large pages" {
    traced -p 65536 -E LD_LIBRARY_PATH="$ARM/standins" "$ARM/examples/cooperative_grid"
    has "$said" "sort_edges was not launched: a cooperative grid must fit on the GPU all at once, and 4096 blocks"
    has "$said" "cooperative_grid.c:"
}

@test "aarch64: every wrapper forwards and logs its arguments, and returns its result" {
    traced "$ARM_PROGRAMS/every_function"
    same "$status $out" "0 $(wc -l <"$ARM_PROGRAMS/declared.txt")"
    same "$("$PYTHON" "$ROOT/tests/programs/check_every_function.py" "$LOG")" "$out"
}

@test "aarch64: a complex float is passed and returned in two registers" {
    traced "$ARM_PROGRAMS/conventions/lazy" complex
    same "$status $out" $'0 1.5-2.5i\n3.5-4.5i'
    same "$(log 'all_of("call")[0].args.alpha')" "[1.5,-2.5]"
}

@test "aarch64: a launch keeps its dim3 arguments, and those after them" {
    traced "$ARM_PROGRAMS/conventions/lazy" launch
    same "$status $out" "0 2 3 4 5 6 7 8 0x90"
    same "$(log 'all_of("call")[0].args | [.gridDim, .blockDim, .sharedMem, .stream]')" \
        '[[2,3,4],[5,6,7],8,"0x90"]'
}

@test "aarch64: an exception crosses a wrapper" {
    emulated "$ARM_PROGRAMS/conventions/lazy" exception
    same "$status $out" "0 thrown"
}

@test "aarch64: a linked driver's imports are redirected, with small and large pages" {
    for page_size in 4096 65536; do
        for program in lazy now; do
            traced -p "$page_size" "$ARM_PROGRAMS/conventions/$program" driver
            same "$status $(log 'all_of("call") | map(.fn) | join(" ")')" "0 cuMemFree_v2 cuMemFree_v2"
        done
    done
}

@test "aarch64: dlsym and dlvsym give a wrapper" {
    for way in dlsym dlvsym default default-version next; do
        emulated "$ARM_PROGRAMS/bind" global libcublas.so.13 "$way"
        gemm_is_logged
    done
    emulated "$ARM_PROGRAMS/bind" deep,lazy uses_13.so call_linked
    gemm_is_logged
}

@test "aarch64: RTLD_NEXT starts at the caller" {
    emulated "$ARM_PROGRAMS/next"
    same "$status $out" "0 111"
    emulated "$ARM_PROGRAMS/bind" local uses_13.so call_next
    gemm_is_logged
}

@test "aarch64: two cuBLAS versions in one process each keep their callers" {
    emulated "$ARM_PROGRAMS/bind" global uses_12.so call_linked global uses_13.so call_linked
    same "$(log 'all_of("call") | map(.status)')" "[112,113]"
}

@test "aarch64: doctor finds a library of its own machine" {
    need_tools
    capture "${EMULATOR[@]}" -E LD_LIBRARY_PATH="$PROGRAMS/fake:$ARM_PROGRAMS/fake" "$ARM/bin/cuwhy" doctor
    has "$out" "$ARM_PROGRAMS/fake/libcublas.so.13"
    lacks "$out" "$PROGRAMS/fake/libcublas.so.13"
}
