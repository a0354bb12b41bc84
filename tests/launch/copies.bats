#!/usr/bin/env bats
# The copies that --fix=launch writes, and its reasons to write none. tests/gpu/launch.bats runs them.
# shellcheck source=tests/launch/helpers.bash
source "$BATS_TEST_DIRNAME/helpers.bash"

MADE=$BATS_FILE_TMPDIR

setup_file() {
    nvcc -fatbin -arch=compute_90 -o "$MADE/optimised" "$SOURCES/declined.cu"
    nvcc -fatbin -arch=compute_90 -G -rdc=true -o "$MADE/debug" "$SOURCES/declined.cu"
}

# assembles FILE SM KERNEL CHANGE...
assembles() {
    "$PROGRAMS/copy_kernel" "$@" >copy.ptx
    "$CUDA_ROOT/bin/ptxas" -O1 -arch=sm_90 copy.ptx
}

# corpus_assembles SM NVCC_OPTION...
corpus_assembles() {
    nvcc -fatbin -arch="compute_$1" "${@:2}" -o corpus "$SOURCES/rescued.cu"
    for kernel in $(rescued_kernels); do
        # With -G, an atomic's operand is no constant, and so it might be polling.
        [[ $kernel$* == *work_queue*-G* ]] || assembles corpus "$1" "$kernel" "${kernel%%_*}" grid
    done
}

# declines KERNEL CHANGE REASON: both optimised and with -G. Another change is its control.
declines() {
    for build in optimised debug; do
        capture "$PROGRAMS/copy_kernel" "$MADE/$build" 90 "$1" "$2"
        same "$status $out" "1 "
        has "$err" "$3"
    done
}

@test "ptxas accepts the copy of each kernel, from zstd" { corpus_assembles 90; }
@test "ptxas accepts the copy of each kernel, from LZ4 and with -rdc=true" { corpus_assembles 75 -rdc=true --compress-mode=speed; }
@test "ptxas accepts the copy of each kernel, uncompressed and with -G" { corpus_assembles 80 -G --compress-mode=none; }

@test "ptxas accepts the copies of random kernels" {
    random_kernels 6
    for option in -lineinfo -G; do
        nvcc -ptx -arch=compute_90 "$option" random.cu
        for number in {0..5}; do assembles random.ptx 90 "k$number" phases; done
    done
}

@test "the grid barriers of CUDA 11.8 and 12.9 are recognised" {
    [[ -d $ROOT/.deps/generations/12 ]] || skip "needs their headers: scripts/get-older-cuda"
    for release in 11 12; do
        # Only the older barrier itself is taken, since the rest of those headers need their own nvcc.
        printf '%s\n' '#include <cooperative_groups/details/info.h>' '#include <cooperative_groups/details/driver_abi.h>' \
            "#include \"$ROOT/.deps/generations/$release/include/cooperative_groups/details/sync.h\"" \
            'using namespace cooperative_groups::details;' 'extern "C" __global__ void k() {' \
            'auto *counter = &get_grid_workspace()->barrier;' "#if $release == 11" \
            'sync_grids(gridDim.x, counter);' '#else' 'sync_grids_wait(sync_grids_arrive(counter), counter);' '#endif' '}' >k.cu
        for option in -O3 -G; do
            nvcc -ptx -arch=compute_75 "$option" k.cu
            assembles k.ptx 75 k phases
            has "$(head -n 1 copy.ptx)" "1 barriers, not looped"
        done
    done
}

@test "a register that depends only on indices and parameters is computed again, and not saved" {
    for value in 'threadIdx.x * scale' 'data[0]'; do
        echo "#include <cooperative_groups.h>
extern \"C\" __global__ void k(volatile int *data, int scale) {
    int value = $value; data[value] = 0; cooperative_groups::this_grid().sync(); data[1] = value; }" >k.cu
        nvcc -ptx -arch=compute_90 k.cu
        "$PROGRAMS/copy_kernel" k.ptx 90 k phases | head -n 1 >>sizes
    done
    same "$(cut -d ' ' -f 6 sizes | xargs)" "1 2"
}

@test "the SIMD intrinsics for absolute differences are known" {
    echo 'extern "C" __global__ void k(unsigned *x) {
    *x = __vabsdiffu4(x[1], x[2]) + __vsadu4(x[3], x[4]) + __vabsdiffu2(x[5], x[6]); }' >k.cu
    nvcc -ptx -arch=compute_90 k.cu
    assembles k.ptx 90 k block
    has "$(<copy.ptx)" vabsdiff4
}

# The variable becomes a register, and ptxas takes an offset after either.
@test "the address of a device variable keeps its offset" {
    printf '%s\n' '.version 8.0' '.target sm_90' '.address_size 64' '.global .b32 table[64];' \
        '.entry k() { .reg .b64 a; mov.u64 a, table+20; st.global.u64 [a], a; ret; }' >k.ptx
    assembles k.ptx 90 k grid
    sed -E 's/^mov(.u64 .*)\+20;/add\1, 20;/' copy.ptx >added.ptx
    has "$(<added.ptx)" ", 20;"
    for file in copy added; do "$CUDA_ROOT/bin/ptxas" -arch=sm_90 -o "$file.cubin" "$file.ptx"; done
    cmp copy.cubin added.cubin
}

@test "a block is not cut where its threads share anything beyond a warp" {
    declines shares block "use shared memory"
    declines meets block "meet at a barrier"
    declines reads_warp_id block "reads %warpid"
    declines waits_in_its_block block "may wait for another thread"
    for kernel in shares meets reads_warp_id waits_in_its_block; do assembles "$MADE/optimised" 90 "$kernel" grid; done
}

@test "launch bounds stop a larger block and fewer registers, and nothing else" {
    declines bounded flat "raise its __launch_bounds__"
    declines bounded registers "raise its __launch_bounds__"
    assembles "$MADE/optimised" 90 bounded phases grid
    has "$(<copy.ptx)" ".maxntid 256"
}

@test "PTX that may have the launch limits folded in gets no larger block or grid" {
    nvcc -ptx -arch=compute_100 -o new.ptx "$SOURCES/declined.cu"
    nvcc -ptx -arch=compute_90 -o old.ptx "$SOURCES/declined.cu"
    sed 's/NVIDIA NVVM Compiler/LLVM NVPTX Back-End/' old.ptx >llvm.ptx
    for change in block grid; do
        capture "$PROGRAMS/copy_kernel" new.ptx 100 plain "$change"
        has "$status $err" "1 PTX for compute_100 may rely on the launch limits; build it with -gencode arch=compute_90"
        capture "$PROGRAMS/copy_kernel" llvm.ptx 90 plain "$change"
        has "$status $err" "1 its PTX is from LLVM"
        assembles old.ptx 90 plain "$change"
    done
    "$PROGRAMS/copy_kernel" new.ptx 100 bounded phases >copy.ptx
    "$CUDA_ROOT/bin/ptxas" -arch=sm_100 copy.ptx
}

@test "a cooperative kernel needs a grid barrier that is recognised" {
    declines plain phases "no grid barrier that cuwhy recognises"
}

@test "a cooperative kernel may not wait for other blocks in any other way" {
    for kernel in for_a_flag with_an_atomic with_a_fence on_a_semaphore through_shared_memory in_a_tile_of_warps; do
        declines "waits_$kernel" phases "may wait for another block"
    done
}

@test "a cooperative kernel may not have state that cannot be saved" {
    declines copies_asynchronously phases "cp.async"
    declines arrives phases "bar.arrive"
    declines reads_sm_id phases "%smid"
    declines points_to_a_parameter phases "__grid_constant__"
    assembles "$MADE/optimised" 90 points_to_a_parameter grid
    declines recurses phases "is recursive"
}

@test "no copy is made of what the parser does not fully understand" {
    declines calls_indirectly grid "indirect call"
    declines reads_a_texture grid "texture"
    declines uses_its_cluster grid "clusters"
    declines has_cluster_size grid "clusters"
    declines has_an_unknown_instruction grid "does not know the instruction 'griddepcontrol.wait'"
    declines has_an_unknown_register grid "does not know '%pm0'"
    capture "$PROGRAMS/copy_kernel" "$MADE/debug" 90 calls_another_file grid
    has "$status $err" "1 it calls _Z9elsewherei, which is in another file; build with -rdc=false"
}
