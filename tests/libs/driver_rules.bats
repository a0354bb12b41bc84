#!/usr/bin/env bats
# shellcheck source=tests/helpers.bash
source "$BATS_TEST_DIRNAME/../helpers.bash"

# A near miss sits exactly at the limit, and where it can, fails for a reason checked later.

@test "an empty grid" {
    fires launch.empty-grid "its grid is 4x0x1" 'launch(grid=(4, 0, 1))'
    lacks "$said" "this follows"
    misses launch.empty-grid 'launch(block=(0, 1, 1))'
}

@test "an empty block" {
    fires launch.empty-block "its block is 0x1x1" 'launch(block=(0, 1, 1))'
    misses launch.empty-block 'launch(shared=1 << 20)'
}

@test "a grid over the limit" {
    fires launch.grid-size "1x70000x1, and this GPU allows at most 65535 blocks in y" 'launch(grid=(1, 70000, 1))'
    fires launch.grid-size "4294967293 is -3" 'launch(grid=(-3, 1, 1))'
    misses launch.grid-size 'launch(grid=(1, 65535, 1), shared=1 << 20)'
}

@test "a block over the limit" {
    fires launch.block-size "2048 threads, and this GPU allows at most 1024" 'launch(block=(64, 32, 1))'
    fires launch.block-size "at most 64 threads in z" 'launch(block=(1, 1, 65))'
    misses launch.block-size 'launch(block=(16, 1, 64), shared=1 << 20)'
}

@test "a block that needs too many registers" {
    fires launch.registers "and a block may have 65536, so at most 512 threads fit" \
        'launch(f=hungry_kernel(128), block=(1024, 1, 1))'
    misses launch.registers 'launch(f=hungry_kernel(128), block=(512, 1, 1), shared=1 << 20)'
}

@test "a block over the kernel's launch bounds" {
    fires launch.bounds "129 threads, and the kernel was compiled for at most 128" \
        'launch(f=kernel(directives=".maxntid 128, 1, 1"), block=(129, 1, 1))'
    misses launch.bounds 'launch(f=kernel(directives=".maxntid 128, 1, 1"), block=(128, 1, 1), shared=1 << 20)'
}

@test "more shared memory than the GPU has" {
    fires launch.shared-memory "1048576 bytes of dynamic shared memory, and this GPU has at most" 'launch(shared=1 << 20)'
    misses launch.shared-memory 'launch(shared=65536)'
}

@test "shared memory that the kernel has not opted in to" {
    fires launch.shared-opt-in "49153 bytes of dynamic shared memory, and the kernel may use 49152" 'launch(shared=49153)'
    misses launch.shared-opt-in 'f = kernel(); must("cuFuncSetAttribute", f, 8, 65536)
assert launch(f=f, shared=65536, grid=(9999, 1, 1), cooperative=True)'
}

@test "a grid that is not a whole number of clusters" {
    fires launch.cluster "grid of 7x1x1 is not a whole number of 2x1x1 clusters" 'launch_in_clusters(7, 2)'
    misses launch.cluster 'assert not launch_in_clusters(8, 2)'
}

@test "a cooperative grid that does not fit names the resource that binds it" {
    local grid='grid=(9999, 1, 1), cooperative=True'
    fires launch.cooperative-grid "limited by threads: 128 per block" "launch(block=(128, 1, 1), $grid)"
    fires launch.cooperative-grid "limited by shared memory" "launch(block=(128, 1, 1), shared=40000, $grid)"
    fires launch.cooperative-grid "limited by registers" "launch(f=hungry_kernel(128), block=(128, 1, 1), $grid)"
    fires launch.cooperative-grid "the most that an SM holds" "launch(block=(32, 1, 1), $grid)"
    local fit
    fit=$(log 'all_of("finding")[0].message | capture("where (?<n>[0-9]+) fit").n')
    misses launch.cooperative-grid "assert not launch(block=(32, 1, 1), grid=($fit, 1, 1), cooperative=True)"
    fires launch.cooperative-grid "where $fit fit" "launch(block=(32, 1, 1), grid=($fit + 1, 1, 1), cooperative=True)"
}

@test "code for another GPU" {
    local load='context(); raw("cuModuleLoadData", host([0]), ptx(target="sm_100a", version="8.6"))'
    fires module.no-code "it holds PTX for compute_100a" "$load"
    misses module.no-code 'context(); assert raw("cuModuleLoadData", host([0]), b"not device code")'
}

@test "a kernel that its module does not hold" {
    local module='context(); raw("cuModuleGetFunction", host([0]), made("cuModuleLoadData", ptx())'
    fires module.no-such-kernel "no kernel with the symbol wrok" "$module, b'wrok')"
    misses module.no-such-kernel "$module, b'work')"
}

@test "an opt-in to more shared memory than the GPU has" {
    fires launch.shared-memory "it opts work in to 300000 bytes of dynamic shared memory, and this GPU has at most 232448" \
        'raw("cuFuncSetAttribute", kernel(), 8, 300000)'
}

@test "a cluster that is too large" {
    fires launch.cluster "is 32 blocks, and only 8 are sure to fit" 'launch_in_clusters(32, 32)'
}

@test "PTX that is newer than the driver" {
    fires module.ptx-too-new "newer toolkit than this driver" 'context(); raw("cuModuleLoadData", host([0]), ptx(version="99.0"))'
    misses module.ptx-too-new 'context(); assert raw("cuModuleLoadData", host([0]), ptx("{"))'
}

@test "code for another GPU, behind a runtime that shows the driver no load" {
    cuwhy "$PROGRAMS/old_runtime"
    has "$said" "note[module.no-code]"
    has "$said" "$PROGRAMS/old_runtime, has no machine code for this GPU, which is sm_90: it holds code for sm_75 and no PTX"
    [[ $FLOOR == gpu ]] || STANDIN_GPU=sm_75 behaves_as_bare "$PROGRAMS/old_runtime"
}

@test "a launch that the runtime refuses by itself is named from its host stub" {
    cuwhy --inject cudaLaunchKernel:status=209 "$PROGRAMS/old_runtime" launch
    has "$said" "distances was not launched"
}

@test "a cooperative grid in a green context is held to that context's SMs" {
    local green='enter_green_context(16)' grids='[launch((g, 1, 1), (128, 1, 1), cooperative=True) for g in (256, 257)]'
    [[ $FLOOR == gpu ]] || green=pass
    STANDIN_CONTEXT_SMS=16 fires launch.cooperative-grid "257 blocks were asked for where 256 fit (16 per SM x 16 SMs" \
        "$green; print($grids)"
    same "$out" "[0, 720]"
    has "$said" "its context has only 16 of the GPU's 132 SMs"
}

@test "a cooperative grid of clusters is held to the clusters that fit, and that many are accepted" {
    local launch='launch_with({2: (1, 0, 0), 4: (8, 1, 1)}, block=128, grid='
    fires launch.cooperative-grid "clusters of 8)" "${launch}4096)"
    [[ $said =~ where\ ([0-9]+)\ fit ]]
    calls "print($launch${BASH_REMATCH[1]}), $launch${BASH_REMATCH[1]} + 8))"
    same "$out" "0 720"
}

@test "a launch attribute that is newer than the driver" {
    fires launch.attribute "launch attribute 18, which this driver does not have" 'launch_with({18: (2, 0, 0)})'
    fires launch.attribute "launch attribute 18" --fix 'launch_with({18: (2, 0, 0)}, shared=60000)'
    lacks "$said" --fix=smem
    misses launch.attribute 'assert launch_with({2: (0, 0, 0)}, shared=60000)'
    option_acts --fix
}

@test "a library's look-up of another GPU's kernel is no reason to rebuild it, unless it has none for this one" {
    local runtime=$CUDA_LIB/libcudart_static.a gpus
    [[ $FLOOR == gpu ]] || runtime=$BUILD/standins/libcudart_standin.a
    echo '__global__ void newer() {}
extern "C" int probe() { newer<<<1, 1>>>(); return cudaGetLastError(); }' >newer.cu
    echo '__global__ void usual() {}' >usual.cu
    "$CUDA_ROOT/bin/nvcc" -c -Xcompiler -fPIC -gencode arch=compute_100,code=sm_100 newer.cu
    "$CUDA_ROOT/bin/nvcc" -c -Xcompiler -fPIC -gencode arch=compute_90,code=sm_90 usual.cu
    for gpus in "newer.o usual.o" newer.o; do
        # shellcheck disable=SC2086
        c++ -shared -o libnccl.so.2 $gpus "$runtime" -ldl -lrt -pthread
        fires module.no-code sm_100 'context(); assert C.CDLL("./libnccl.so.2").probe(); exit(1)'
        [[ $gpus == newer.o ]] || same "$err $(log 'all_of("finding") | map(.advice | test("rebuild")) | unique')" " [false]"
    done
    has "$said" "rebuild it"
}
