#!/usr/bin/env bats
# --fix=launch, with the real driver and compiler.
# shellcheck source=tests/launch/helpers.bash
source "$BATS_TEST_DIRNAME/../launch/helpers.bash"

not_right() { grep -v -e ' right$' -e '^thread 2047 of 2048$' <<<"$out" | xargs; }

# all_rescued EXCEPTIONS [NVCC_OPTION...]: on the default stream, and then under capture.
all_rescued() {
    nvcc -arch=sm_75 "${@:2}" -o rescued "$SOURCES/rescued.cu"
    cuwhy --fix ./rescued "" capture ""
    same "$status $(not_right)" "0 $1"
    same "$(grep -c -v '^thread' <<<"$out") $(grep -c '^thread' <<<"$out")" "$((2 * $(rescued_kernels | wc -l))) 6"
}

@test "launch: without --fix each kernel is refused, and the repair is offered" {
    nvcc -arch=sm_75 -o rescued "$SOURCES/rescued.cu"
    cuwhy ./rescued ""
    same "$(grep -c ' cudaError' <<<"$out")" "$(rescued_kernels | wc -l)"
    same "$(log 'all_of("finding") | map(.repair) | unique')" '["launch"]'
}

@test "launch: with the static runtime" { all_rescued ""; }
@test "launch: with the shared runtime and per-thread streams" { all_rescued "" -cudart shared --default-stream per-thread; }
@test "launch: with -rdc=true" { all_rescued "" -rdc=true; }

@test "launch: with -G" {
    nvcc -arch=sm_75 -G -o rescued "$SOURCES/rescued.cu"
    cuwhy --fix ./rescued block_of block_with_v block_with_w block_with_c flat grid phases
    same "$status $(not_right) $(grep -c ' right$' <<<"$out")" "0  11"
}

@test "launch: with CUDA 12's runtime, which refuses a block or a grid itself" {
    local older=$ROOT/.deps/generations/12/lib
    [[ -f $older/libcudart.so.12 ]] || skip "needs that runtime: scripts/get-older-cuda"
    all_rescued "" -cudart none -Xlinker "$older/libcudart.so.12,-rpath,$older"
    has "$(log 'all_of("fix") | map(.call.fn) | unique')" '"cudaLaunchKernel"'
}

each_kernel() { seq 0 39 | xargs -P 12 -I{} timeout 60 "$@" | sort -n; }

# Both are compared with the optimised build. Built by nvcc 13.0 with -G, most of these kernels hang
# or go wrong when they are launched within the limits, with no cuwhy in the process.
@test "launch: random kernels give the same bytes as within the limits" {
    random_kernels 40
    nvcc -arch=sm_90 -o optimised random.cu &
    nvcc -arch=sm_90 -G -o debug random.cu
    wait $!
    each_kernel ./optimised {} >expected
    same "$(grep ' 0$' expected | cut -d ' ' -f 2 | sort -u | wc -l)" 40
    for build in optimised debug; do
        each_kernel "$CUWHY" --fix "./$build" {} large >got 2>err
        diff expected got
        same "$(grep -c 'fixed\[launch\]' err)" 40
    done
}

@test "launch: a kernel without PTX is declined, with the flag that would help" {
    for runtime in static shared; do
        nvcc -gencode arch=compute_90,code=sm_90 -cudart "$runtime" -o rescued "$SOURCES/rescued.cu"
        cuwhy --fix ./rescued phases_in_a_loop
        same "$out" "phases_in_a_loop cudaErrorCooperativeLaunchTooLarge"
        has "$said" "could not repair it: it has no PTX for this GPU; build it with -gencode arch=compute_90,code=[sm_90,compute_90]"
    done
    cuwhy ./rescued phases_in_a_loop
    same "$(log 'all_of("finding") | map([.rule, .repair])')" '[["launch.cooperative-grid",null]]'
}

@test "launch: PTX that the program has freed, with packed parameters and launch attributes" {
    nvcc -arch=sm_75 -ptx -o kernels.ptx "$SOURCES/rescued.cu"
    cuwhy --fix "$PYTHON" "$SOURCES/through_driver.py" kernels.ptx
    same "$status $(xargs <<<"$out")" "0 packed 0 True priority 0 True no-parameters 1 False event 1 False too-large 720 False"
    has "$said" "its parameters cannot be read"
    has "$said" "a launch attribute that cuwhy cannot pass on"
    has "$said" "between grid barriers, and a repair may take"
}
