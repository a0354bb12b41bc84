#!/usr/bin/env bats
# Seeded fuzzing of every parser. FUZZ_SCALE=100 makes it that much longer, FUZZ_SEED=2 tries other
# inputs, and FUZZ_KEEP=FILE gets the input that failed.
# shellcheck source=tests/fuzz/helpers.bash
source "$BATS_TEST_DIRNAME/helpers.bash"

SEEDS=$ROOT/tests/fuzz/seeds
KERNEL=$ROOT/tests/programs/doctor_kernel.cu
MADE=$BATS_FILE_TMPDIR
SEED=${FUZZ_SEED:-1} SCALE=${FUZZ_SCALE:-1}

setup_file() {
    [[ $FLOOR == standins ]] || return 0
    local nvcc=$CUDA_ROOT/bin/nvcc
    cd "$MADE" || return
    "$nvcc" -ptx -arch=compute_75 -o k.ptx "$KERNEL"
    "$nvcc" -fatbin -arch=compute_75 -code=sm_75,sm_90,compute_75 -o k.fatbin k.ptx
    "$nvcc" -cubin -arch=sm_90 -o k.cubin k.ptx
}

without_gpu() { standins_only "a GPU would change nothing for a parser"; }

keep() { [[ $status == 0 || -z ${FUZZ_KEEP:-} ]] || cp "$1" "$FUZZ_KEEP"; }

# fuzz TARGET ROUNDS FILE...: to have tried much, it must have had a fiftieth taken and refused.
fuzz() {
    without_gpu
    [[ -x $BUILD/fuzz/fuzz ]] || skip "the compiler has no AddressSanitizer"
    local rounds=$(($2 * SCALE)) taken refused
    # The leak checker cannot run where ptrace is forbidden.
    ASAN_OPTIONS=abort_on_error=1:detect_leaks=0 UBSAN_OPTIONS=abort_on_error=1 \
        capture "$BUILD/fuzz/fuzz" "$1" "$SEED" "$rounds" "${@:3}"
    keep out
    same "$status $err" "0 "
    read -r taken refused <out
    ((taken > rounds / 50 && refused > rounds / 50))
}

@test "fuzz: options, variables and file patterns" {
    fuzz options 10000 "$SEEDS/options.txt"
}

@test "fuzz: injection specs" {
    fuzz injection 1200 "$SEEDS/injection.txt"
}

@test "fuzz: filters" {
    fuzz filter 600 "$SEEDS/filter.txt"
}

@test "fuzz: names, into JSON, metrics and the terminal" {
    # shellcheck disable=SC2016
    printf '%b\n' '"\\\t\x1b[2J\x7f\xc2\x9b\xc2\x85' 'é€𝄞 \xff\xc0\x80\xed\xa0\x80\xf4\x90\x80\x80' \
        '\xe2\x80\xae\xe2\x81\xa6\xd8\x9c\xe2\x80\xa8\xe2\x80\x8f' 'help error[ cuwhy:   a b' \
        '_ZN12_GLOBAL__N_14workIfLi4EEEvPT_' '_ZZ4mainENKUliE_clEi' \
        '_RNCINvXs_NtCs1_4main3gpuINtB5_6HandleAhj3_TRDNtB7_1TEL_FUKCjEuEENtB7_4Bind4bindKb1_E0B7_' \
        '_ZN38_$LT$a..B$u20$as$u20$core..ops..Fn$GT$4call17h0123456789abcdefE' \
        'decltype (a<(4)) n::operator<< <(char)4>(int) const::{lambda()#1} [clone .0]' >names
    fuzz text 10000 names
}

@test "fuzz: fatbins, cubins and PTX" {
    fuzz image 30000 "$MADE"/k.{ptx,fatbin,cubin}
}

@test "fuzz: PTX, through the parser and each rewrite" {
    without_gpu
    "$CUDA_ROOT/bin/nvcc" -ptx -arch=compute_75 -o k.ptx "$SEEDS/kernel.cu"
    fuzz ptx 6000 k.ptx
}

@test "fuzz: compressed PTX in fatbins" {
    without_gpu
    for mode in none speed size; do
        "$CUDA_ROOT/bin/nvcc" -fatbin -arch=compute_75 --compress-mode="$mode" -o "$mode" "$SEEDS/kernel.cu"
    done
    fuzz ptx 6000 none speed size
}

@test "fuzz: ELF files and scripts" {
    without_gpu
    # shellcheck disable=SC2016
    cc -shared -fPIC -s -o k.so "$ROOT/tests/programs/doctor_library.c" \
        -Wl,-soname,k.so,-rpath,'$ORIGIN/a:${ORIGIN}',-z,noseparate-code,-z,norelro
    objcopy --add-section .nv_fatbin="$MADE/k.fatbin" k.so
    # shellcheck disable=SC2016
    crafted 'code = b"text" + fatbin(entry(75, CUBIN) + entry()) * 2
write("stripped", elf(code, [segment(BODY, len(code))]))
write("needy", library(["$ORIGIN/fuzzed", "k.so", "./k.so"], "$ORIGIN:"))'
    echo '#!/usr/bin/env ./fuzzed -x' >script
    cc -shared -fPIC -o direct.so "$ROOT/tests/programs/old_cublas.c" -isystem "$CUDA_ROOT/include" \
        -Wl,-z,noseparate-code,-z,norelro
    fuzz elf 6000 k.so direct.so stripped needy script "$MADE"/k.{fatbin,cubin}
}

@test "fuzz: the loader's cache" {
    crafted 'write("cache", cache("/lib/libcublas.so.13", "/usr/lib/libcuda.so.1"))'
    fuzz cache 20000 cache
}

@test "fuzz: logs and flight records, into report and repro" {
    without_gpu
    calls --trace --flight flight 'C.CDLL(None).cuwhy_set_phase(b"one")
call("cublasSgemm_v2"); gemm_ex(a=F16, c=F16, m=15); launch(); launch(block=(2000, 1, 1))
call("cublasSgemm_v2", lda=1); gemm_ex(a=I8); grouped(lda=1); call("cublasDgemmBatched", ldb=1)
matmul(Adesc=(F32, 16, 16, 1)); algorithm(a=I8); call("cusolverDnSgetrf", lda=1)
call("cusolverDnXsyevdx", n=-1); call("cusolverDnSgesvdj", ldu=1); call("cusolverDnSgesvd", m=8)'
    lacks "$err" Traceback
    jq -c 'select(.fn // "" | test("^cu(Mem|Dev|Ctx|Mod)|Create|Set") | not)' "$LOG" flight >seeds
    calls --fix 'call("cusolverDnSgesvd", m=8, jobu="N", jobvt="N")'
    capture "$PYTHON" "$ROOT/tests/fuzz/logs.py" "$BUILD/lib/cuwhy" "$SEED" $((20 * SCALE)) \
        seeds "$LOG" "$EARLY_LOG"
    keep fuzzed
    same "$status $err" "0 "
    ((out > 0))
}
