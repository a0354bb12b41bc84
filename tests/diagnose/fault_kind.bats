#!/usr/bin/env bats
# What a fault was, from mocked replies of the kernel module. The good ones are as an H200 gave them.
# shellcheck source=tests/helpers.bash
source "$BATS_TEST_DIRNAME/../helpers.bash"

PLAIN="illegal-address: accessed an illegal address"
PAGE=0x7f0040400000

# concludes TEXT STEP...
concludes() { same "$("$PROGRAMS/fault_kind" "${@:2}" 2>/dev/null)" "$1"; }

# lies TEXT STEP...: where a write to PAGE is said to lie.
lies() {
    concludes "write: tried to write to unmapped memory at $PAGE, $1" "${@:2}" mmu=1 record=$PAGE,1 read gather=700
}

@test "every status that cuda.h says ends the context is sticky, and has words and advice" {
    local codes
    codes=$(tr -s ' *\n' ' ' <"$CUDA_ROOT/include/cuda.h" | sed -E 's/CUDA_ERROR_\w+ = [0-9]+/&\n/g' |
        grep -E 'must be terminated|context cannot be used' | grep -oE '[0-9]+$')
    has "$codes" 700
    for code in $codes 226 810 911; do
        concludes 1 "sticky=$code"
        capture "$PROGRAMS/fault_kind" "gather=$code"
        lacks "$out" "raised a fault"
        lacks "$out" "without advice"
    done
    for code in 0 1 2 209 600 701 720 999; do concludes 0 "sticky=$code"; done
}

@test "a read, a write and an atomic of unmapped memory" {
    concludes "read: read unmapped memory at $PAGE, in no allocation" mmu=0 record=$PAGE,0 read gather=700
    lies "in no allocation"
    concludes "write: tried to write to unmapped memory at $PAGE, in no allocation" mmu=4 record=$PAGE,4 read gather=700
}

@test "shared memory, local memory, the stack, a misaligned access and a trap are told apart" {
    concludes "shared-range: accessed shared memory out of range" warp=24,0xc01000e read gather=700
    concludes "local-range: accessed local memory out of range" warp=24,0x201000e read gather=700
    concludes "stack-overflow: overflowed its stack" read warp=0,0x307000e warp=99,0x305000e read gather=700
    concludes "misaligned: made a misaligned access" warp=24,0x501000f read gather=716
    concludes "trap: trapped" read gather=719
    concludes "other: trapped or raised another exception" gather=719
    concludes "other: trapped or raised another exception" warp=1,0x20 read gather=719
}

@test "the page is placed among live and freed allocations" {
    lies "4.0 MiB past the end of an allocation of 1.0 GiB at 0x7f0000000000" allocate=0x7f0000000000,0x40000000
    lies "just past the end of an allocation of 4.0 MiB at 0x7f0040000000" allocate=0x7f0040000000,0x400000
    lies "at least 512 bytes past the end of an allocation of 512 bytes at 0x7f00403ffc00" allocate=0x7f00403ffc00,512
    lies "in no allocation" allocate=0x7f0000000000,4096
    lies "in an allocation of 8.0 MiB at 0x7f0040000000 that was freed" allocate=0x7f0040000000,0x800000 free=0x7f0040000000
    lies "in ordinary host memory" host=$PAGE
    concludes "read: read unmapped memory at 0x0, at or just after a null pointer" mmu=0 record=0,0 read gather=700
}

@test "memory that was mapped later, or unseen, is not called missing" {
    lies "" allocate=$PAGE,4096
    lies "" mapped=$PAGE
    lies "in no allocation" allocate=0x7f0000000000,0x40000000 mapped=0x7f0040200000
}

@test "a short, failed or corrupted error state adds nothing to the status" {
    for damage in sm_size=4816 sm_status=31 sm_count=0 sm_count=101 warp=3,0xc01000e mmu=1,6; do
        concludes "$PLAIN"$'\n'0 mmu=1 record=$PAGE,1 "$damage" read gather=700 queries
    done
    concludes "$PLAIN" gather=700
    concludes "$PLAIN" warp=3,0x901000e read gather=700
    concludes "$PLAIN" warp=3,0xc01000e warp=4,0x301000e read gather=700
    concludes "misaligned: made a misaligned access" mmu=1 record=$PAGE,1 read gather=716
}

@test "a second context's fault does not get the first one's page" {
    concludes "$PLAIN" mmu=1 record=$PAGE,1 read object=7 read gather=700
}

@test "a refused, short or corrupted fault record costs the page" {
    for damage in refuse=1 mmu_status=86 mmu_size=64 mmu_count=0 mmu_count=5 record=0x1001,1 record=0x1000,1,6; do
        concludes "write: tried to write to unmapped memory" mmu=1 record=$PAGE,1 "$damage" read gather=700
    done
}

@test "records that disagree on read or write say neither" {
    concludes "illegal-address: accessed unmapped memory at $PAGE, in no allocation" \
        mmu=1 record=0x7f0040401000,1 record=$PAGE,0 read gather=700
}

@test "the kernel module is asked once, and not at all with the switch or on a reused descriptor" {
    local answer="write: tried to write to unmapped memory at $PAGE, in no allocation"
    concludes "$answer"$'\n'"$answer"$'\n'1 mmu=1 record=$PAGE,1 read gather=700 \
        allocate=$PAGE,4096 free=$PAGE gather=700 queries
    concludes "$PLAIN"$'\n'0 mmu=1 record=$PAGE,1 read documented=700 queries
    concludes "write: tried to write to unmapped memory"$'\n'0 mmu=1 record=$PAGE,1 read reopen gather=700 queries
}

# means FILE FUNCTION CONDITION MEANING
means() {
    capture "$PROGRAMS/fault_kind" "assert=$1:16: $2: block: [1,0,0], thread: [6,0,0] Assertion \`$3\` failed." gather=710
    has "$out" "assert: failed an assert"
    has "$out" "$4"
}

@test "PyTorch's asserts are explained, and the same words in the user's own are not" {
    local file=/pytorch/aten/src/ATen/native/cuda/Loss.cu
    means $file nll_loss_forward_reduce_cuda_kernel_2d 't >= 0 && t < n_classes' "class label"
    means $file indexSelectSmallIndex 'srcIndex < srcSelectDimSize' "token id"
    means $file vectorized_gather_kernel 'ind >=0 && "vectorized gather kernel index out of bounds"' embedding
    means $file 'operator()' 'idx_dim >= 0 && idx_dim < index_size && "scatter gather"' "gather or scatter"
    means $file 'operator()' '-sizes[i] <= index && index < sizes[i]' "tensor[indices]"
    means $file _assert_async_cuda_kernel 'probability tensor contains either inf' multinomial
    means $file 'operator()' 'input_val >= zero && input_val <= one' binary_cross_entropy
    means c:/mine.cu 'void ns::check(int)' 't >= 0 && t < n_classes' ""
    lacks "$out" label
    concludes "assert: failed an assert" 'assert=:1: block: [ Assertion `' gather=710
}

@test "a trap's note names the code that ran, where that is older or plainer than the GPU" {
    concludes "it was built for compute_75, and this GPU is sm_90" cubin=75 ptx=70 ptx=75 ptx=100 note=90
    concludes "it was built for sm_80, and this GPU is sm_89" cubin=80 ptx=86 note=89
    concludes "" cubin=90 ptx=75 kernel=mine note=90
    concludes "it was built for sm_90, which lacks the instructions of sm_90a" cubin=90 kernel=_ZN7cutlass4gemmE note=90
    concludes "" cubin=90,1 kernel=_ZN7cutlass4gemmE note=90
    concludes "" note=90
}
