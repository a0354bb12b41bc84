#!/usr/bin/env bats
# What cuwhy says of device code, in cuwhy doctor and at run time, on files from NVIDIA's tools.
# shellcheck source=tests/fuzz/helpers.bash
source "$BATS_TEST_DIRNAME/../fuzz/helpers.bash"

NVCC=$CUDA_ROOT/bin/nvcc
NEW_FATBINARY=$ROOT/.deps/tools/nvidia/cu13/bin/fatbinary
KERNEL=$ROOT/tests/programs/doctor_kernel.cu
MADE=$BATS_FILE_TMPDIR

setup_file() {
    local sm
    "$NVCC" -ptx -arch=compute_75 -o "$MADE/k.ptx" "$KERNEL"
    for sm in 75 80 86 100a 120; do
        "$CUDA_ROOT/bin/ptxas" -arch="sm_$sm" -o "$MADE/$sm.cubin" "$MADE/k.ptx"
    done
    # The least Tile IR bytecode: a header, no strings, and the end.
    printf '\x7fTileIR\0\x0d\x01\0\0\x01\x01\0\0' >"$MADE/k.tileir"
}

needs_new_fatbinary() { [[ -x $NEW_FATBINARY ]] || skip "needs CUDA 13.5's fatbinary; scripts/setup fleet gets it"; }

# pack FILE [OPTION...] KIND:SM...
pack() {
    local word options=()
    for word in "${@:2}"; do
        case $word in
        elf:*) options+=("--image3=kind=elf,sm=${word#*:},file=$MADE/${word#*:}.cubin") ;;
        ptx:* | tileir:*) options+=("--image3=kind=${word%:*},sm=${word#*:},file=$MADE/k.${word%:*}") ;;
        *) options+=("$word") ;;
        esac
    done
    "$NEW_FATBINARY" --create "$1" "${options[@]}"
}

# examine ARGUMENT...: sets $report to what is said of the files, with no wrapping.
examine() {
    CUDA_VISIBLE_DEVICES='' capture "$CUWHY" doctor "$@"
    report=$(sed '1,/^$/d' out | tr -s ' \n' ' ')
}

# judges GPU FILE STATUS TEXT
judges() {
    examine --gpu "$1" "$2"
    has "$report" " $1 $4"
    same "$status $err" "$3 "
}

# loads FILE: the stand-in driver, which reads only plain cubins and PTX, refuses it on sm_90.
loads() {
    standins_only "they play a driver that is older than the compiler"
    calls "context(); assert raw('cuModuleLoadData', host([0]), open('$1', 'rb').read()) == 209"
    same "$status $(log 'all_of("finding") | map(.rule)')" '0 ["module.no-code"]'
}

# old_runtime LINK_FOR NVCC_OPTION...: a program that takes a context, and shows the driver no code.
old_runtime() {
    standins_only "it is linked with the stand-in driver"
    "$NVCC" "${@:2}" -c -o old.o "$ROOT/tests/programs/old_runtime.cu"
    "$NVCC" -arch="$1" -dlink -o linked.o old.o -L"$CUDA_LIB"
    c++ -o old old.o linked.o "$BUILD/standins/libcuda.so.1" "$CUDA_LIB"/libcudart.so.??
    cuwhy ./old
    same "$status" 1
}

@test "a fatbin made with --concat is judged as the same one made without" {
    needs_new_fatbinary
    local name options gpus=(--gpu sm_70 --gpu sm_75 --gpu sm_89 --gpu sm_90 --gpu sm_100 --gpu sm_103 --gpu sm_121)
    pack plain elf:80 elf:86 elf:100a elf:120 ptx:75 ptx:90
    examine "${gpus[@]}" plain
    has "$report" "device code sm_80, sm_86, sm_100a, sm_120 and PTX for compute_75, compute_90 sm_70 cannot run"
    local expected=${report#plain}
    # A member's header is as long as its name and options make it.
    for name in '' a abcdefg abcdefgh abcdefghi; do
        options=(${name:+"--ident=$name" "--cmdline=-O3 -$name"})
        pack packed --concat "${options[@]}" elf:80 elf:86 elf:100a elf:120 ptx:75 ptx:90
        (($(wc -c <packed) < $(wc -c <plain) * 3 / 4))
        examine "${gpus[@]}" packed
        same "${report#packed}" "$expected"
    done
}

@test "an entry of an unknown kind, or a --concat index of another layout, leaves the verdict open" {
    crafted 'write("unknown", fatbin(entry(75, CUBIN) + entry(2**20, 0x4000)))
write("known", fatbin(entry(75, CUBIN)))
write("index", fatbin(entry(0, 0x100, bytes(80))))'
    judges sm_90 known 1 "cannot run"
    judges sm_90 unknown 0 "cannot tell: some of its code is in a format that cuwhy cannot read"
    has "$report" "device code sm_75 and code in an unknown format"
    judges sm_75 unknown 0 runs
    judges sm_90 index 0 "cannot tell"
    needs_new_fatbinary
    pack packed --concat elf:75 elf:80
    judges sm_90 packed 1 "cannot run"
    # The number of members, which then no longer fill the index.
    printf '\1' | dd of=packed bs=1 seek=80 conv=notrunc status=none
    judges sm_90 packed 0 "cannot tell"
    has "$report" "device code code in an unknown format sm_90"
}

@test "Tile IR is compiled by the driver for later GPUs" {
    needs_new_fatbinary
    pack tile elf:80 tileir:80
    judges sm_80 tile 0 runs
    judges sm_90 tile 0 "runs from Tile IR, which the driver must first compile"
    has "$report" "device code sm_80 and Tile IR for compute_80"
    judges sm_75 tile 1 "cannot run"
    pack later tileir:100
    judges sm_90 later 0 "cannot tell: its Tile IR was built for another GPU"
}

@test "LTO IR may still be linked for a GPU" {
    "$NVCC" -dc -gencode arch=compute_80,code=lto_80 -o only.o "$KERNEL"
    examine --gpu sm_90 only.o
    has "$status $report" "0 only.o device code only for link-time optimisation"
    "$NVCC" -dc -gencode 'arch=compute_80,code=[lto_80,sm_80]' -o both.o "$KERNEL"
    judges sm_90 both.o 0 "cannot tell: its LTO IR runs only once it has been linked for this GPU"
    judges sm_75 both.o 1 "cannot run"
}

@test "linked relocatable code runs on a later GPU where its objects have PTX" {
    "$NVCC" -rdc=true -arch=sm_80 -o with_ptx "$KERNEL" -L"$CUDA_LIB"
    "$NVCC" -rdc=true -gencode arch=compute_80,code=sm_80 -o without "$KERNEL" -L"$CUDA_LIB"
    judges sm_90 with_ptx 0 "runs from PTX"
    has "$report" "device code sm_80 and PTX for compute_80"
    judges sm_75 with_ptx 1 "cannot run"
    judges sm_90 without 1 "cannot run"
    # Beside it is code that was never relocatable, and the two look alike.
    "$NVCC" -c -Dmain=other -Dstore_one=store_two -gencode arch=compute_80,code=sm_80 -o whole.o "$KERNEL"
    "$NVCC" -rdc=true -arch=sm_80 -o mixed "$KERNEL" whole.o -L"$CUDA_LIB"
    judges sm_90 mixed 0 "cannot tell: the driver can link relocatable code again"
}

@test "a cubin with no kernel does not count, also where it is compressed" {
    needs_new_fatbinary
    sed '/\.entry/,$d' "$MADE/k.ptx" >none.ptx
    "$CUDA_ROOT/bin/ptxas" -arch=sm_100 -o "$MADE/100.cubin" none.ptx
    pack empty --compress-all elf:100
    pack full --compress-all elf:100a
    examine --gpu sm_90 empty
    same "$status $report" "0 empty device code none "
    judges sm_90 full 1 "cannot run"
}

@test "no cubin of another architecture is promised to run on a Jetson, nor a Jetson's elsewhere" {
    crafted 'for sm in 50, 53, 60, 70, 72, 80, 86, 87, 100, 101, 110: write(str(sm), fatbin(entry(sm, CUBIN)))
write("80+ptx", fatbin(entry(80, CUBIN) + entry(80)))'
    local pair
    for pair in 50:53 60:62 70:72 72:75 80:87 86:87 87:89; do
        judges "sm_${pair#*:}" "${pair%:*}" 0 "cannot tell: NVIDIA does not support"
    done
    for pair in 53:53 87:87 101:101 110:110 70:75 80:89 100:103 100:107; do
        judges "sm_${pair#*:}" "${pair%:*}" 0 runs
    done
    for pair in 53:52 87:86 100:101 100:110 101:103 110:120; do
        judges "sm_${pair#*:}" "${pair%:*}" 1 "cannot run"
    done
    judges sm_110 101 0 "cannot tell: its machine code is for sm_101, which is CUDA 12's name"
    judges sm_87 80+ptx 0 "runs from PTX"
}

@test "NVIDIA's own libraries are not said to run, or to fail, on a Jetson that they lack" {
    use_real_libraries
    judges sm_87 "$(echo "$CUDA_LIB"/libcublas.so.??)" 0 "cannot tell: of"
    has "$report" "warning libcublasLt.so.13 may not run on sm_87"
}

# agrees FILE GPU TOOL...: the verdict is not contradicted by whether the tool takes the file.
agrees() {
    local verdict=cannot.run
    ! "${@:3}" &>/dev/null || verdict=runs
    grep -qE "^  $2 +($verdict|cannot tell)" "$1.report" || { echo "$1 on $2: not '$verdict'" && false; }
}

@test "verdicts on cubins agree with NVIDIA's linker" {
    local gpus code gpu
    mapfile -t gpus < <("$NVCC" --list-gpu-code)
    ((${#gpus[@]} > 8))
    for code in "${gpus[@]}" sm_90a sm_100a sm_100f sm_120f; do
        "$CUDA_ROOT/bin/ptxas" -c -arch="$code" -o "$code.cubin" "$MADE/k.ptx"
        CUDA_VISIBLE_DEVICES='' "$CUWHY" doctor "${gpus[@]/#/--gpu=}" "$code.cubin" >"$code.report" || true
        for gpu in "${gpus[@]}"; do
            [[ $code != "$gpu"a ]] || continue
            agrees "$code" "$gpu" "$CUDA_ROOT/bin/nvlink" -arch="$gpu" -o linked.cubin "$code.cubin"
        done
    done
    same "$(grep -l 'cannot tell' ./*.report | xargs)" "./sm_80.report ./sm_86.report ./sm_87.report ./sm_88.report"
}

@test "verdicts on PTX agree with NVIDIA's assembler" {
    local gpus code gpu flags
    mapfile -t gpus < <("$NVCC" --list-gpu-code)
    for code in 80 87 100a 100f 101 101a 101f 103f 110f 120f; do
        sed "s/^\.target .*/.target sm_$code/" "$MADE/k.ptx" >"$code.ptx"
        flags=$(case $code in *a) echo 20 ;; *f) echo 21 ;; *) echo 0 ;; esac)
        crafted "write('$code', fatbin(entry(${code%[af]})[:40] + struct.pack('<Q16x', 1 << $flags)))"
        CUDA_VISIBLE_DEVICES='' "$CUWHY" doctor "${gpus[@]/#/--gpu=}" "$code" >"$code.report" || true
        lacks "$(<"$code.report")" "cannot tell"
        for gpu in "${gpus[@]}"; do
            # The driver compiles for all that the GPU has.
            agrees "$code" "$gpu" "$CUDA_ROOT/bin/ptxas" -arch="$gpu$( ((${gpu#sm_} < 90)) || echo a)" \
                -o made.cubin "$code.ptx"
        done
    done
}

@test "a refused module is said to have no code for the GPU only where it has none" {
    needs_new_fatbinary
    pack none --concat elf:75 elf:80
    loads none
    has "$said" "its module has no code for this GPU, which is sm_90: it holds code for sm_75, sm_80 and no PTX"
    pack packed --concat ptx:75 ptx:80
    loads packed
    has "$said" "found no code in its module that it can use on this GPU, which is sm_90: it holds PTX for compute_75"
    has "$said" "update the driver"
    pack tile elf:80 tileir:80
    loads tile
    has "$said" "that it can use on this GPU, which is sm_90: it holds code for sm_80 and Tile IR for compute_80"
    crafted 'write("unknown", fatbin(entry(75, CUBIN) + entry(90, 0x4000)))'
    loads unknown
    has "$said" "in a format that cuwhy cannot read"
    lacks "$said" "has no code"
}

@test "behind an old runtime, code that the driver can link again gets no note" {
    old_runtime sm_80 -rdc=true -gencode arch=compute_80,code=sm_80
    has "$said" "note[module.no-code]"
    old_runtime sm_80 -rdc=true -arch=sm_80
    same "$err" ""
}

@test "behind an old runtime, the fatbin with no kernels that nvcc adds gets no note" {
    old_runtime sm_75 -gencode arch=compute_80,code=sm_80
    has "$said" "note[module.no-code]"
    old_runtime sm_75 -arch=sm_80
    same "$err" ""
}
