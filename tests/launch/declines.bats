#!/usr/bin/env bats
# The launches that --fix=launch leaves alone whatever their kernel does.
# shellcheck source=tests/launch/helpers.bash
source "$BATS_TEST_DIRNAME/helpers.bash"

# declined STATUS REASON CODE: the launch keeps its status.
declined() {
    calls --fix=launch "$3"
    same "$status $out" "0 $1"
    has "$said" "could not repair it: $2"
    lacks "$said" "fixed["
}

@test "a kernel without PTX is declined, with the flag that would help" {
    echo 'extern "C" __global__ void work() {}' >k.cu
    nvcc -fatbin -gencode arch=compute_90,code=sm_90 -o k.fatbin k.cu
    local code='context(); module = made("cuModuleLoadData", open("k.fatbin", "rb").read())
print(launch(f=made("cuModuleGetFunction", module, b"work"), block=(2048, 1, 1)))'
    declined 1 "it has no PTX for this GPU; build it with -gencode arch=compute_90,code=[sm_90,compute_90]" "$code"
}

@test "a launch attribute that does more than tune is declined" {
    declined 1 "it has a launch attribute that cuwhy cannot pass on" 'context(); event = made("cuEventCreate", 2)
print(launch_with({12: (event & 0xFFFFFFFF, event >> 32, 0)}, block=2048))'
    calls --fix=launch 'print(launch_with({8: (0, 0, 0)}, block=2048))'
    same "$out" 0
    has "$said" "fixed[launch]"
}

@test "a launch in clusters is declined" {
    declined 1 "it uses clusters" 'print(launch_with({4: (2, 1, 1)}, grid=2, block=2048))'
}

@test "a launch with too many blocks for its copy is declined" {
    declined 1 "it has more blocks than one grid can hold" 'print(launch((1 << 30, 1, 1), (2048, 1, 1)))'
}

@test "a negative dimension is left to its rule" {
    calls --fix=launch 'print(launch(grid=(1, -3, 1)), launch(block=(-3, 1, 1)))'
    same "$status $out" "0 1 1"
    same "$(log 'all_of("finding") | map(.rule)')" '["launch.grid-size","launch.block-size"]'
    lacks "$said" "--fix=launch"
    calls --fix=launch 'print(launch(grid=(1, 70000, 1)))'
    same "$out" 0
}
