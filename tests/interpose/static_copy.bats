#!/usr/bin/env bats
# A cuBLAS that is linked into the object that calls it.
# shellcheck source=tests/old_cublas.bash
source "$BATS_TEST_DIRNAME/../old_cublas.bash"

blas_calls() { log 'all_of("call") | map(.fn | select(startswith("cublas")))'; }
ALL='["cublasCreate_v2","cublasSgemm_v2","cublasSgemm_v2","cublasDestroy_v2"]'
UNSEEN="has cuBLAS linked in statically, so cuwhy sees only the driver calls"

static_prints() {
    cuwhy "${@:2}" ./static
    same "$(xargs <<<"$out")" "$1"
}

@test "an object's calls of its own exported cuBLAS are seen, and that copy's calls of itself are not" {
    local flags how
    for flags in -Wl,-z,lazy -Wl,-z,now,-z,relro -fno-plt; do
        wheel "$flags"
        for how in local lazy global deep; do
            runs "0 11 13 1" --trace "$how"
            same "$flags $how $(blas_calls)" "$flags $how $ALL"
        done
    done
    has "$said" "multiply old_cublas_user.c:"
    lacks "$said" "$UNSEEN"
}

@test "a copy is seen though no CUDA library is loaded with it" {
    cc -shared -fPIC -o old.so "$ROOT"/tests/programs/{fake_cublas,sgemm}.c -isystem "$CUDA_ROOT/include" \
        -D_GNU_SOURCE -DSTATUS=13 -x c - <<<'void cublasXerbla(void) {} int cublasGetProperty(void) { return 7; }'
    cuwhy "$PROGRAMS/bind" local ./old.so call_linked
    same "$out $(blas_calls)" '13 ["cublasSgemm_v2"]'
}

@test "an object that only defines stubs under cuBLAS's names is left alone" {
    wheel -DSTUBS
    runs "0 11 13 1" --trace --fix local
    saw_calls
    same "$(blas_calls)" "[]"
}

@test "a program that only overrides cublasXerbla is not taken to hold cuBLAS" {
    local kernels='__attribute__((section(".nv_fatbin"))) const long kernels = 0; int main(void) {}'
    cc -o static -rdynamic -x c - <<<"$kernels void cublasXerbla(void) {}"
    static_prints ""
    same "$err" ""
    cc -o static -rdynamic -x c - <<<"$kernels void cublasXerbla(void) {} void cublasGetProperty(void) {}"
    static_prints ""
    has "$said" "has cuBLAS linked in statically"
}

@test "the shared cuBLAS's GOT entries for its own functions are left alone" {
    wheel -Wl,-soname,libcublas.so.10
    runs "0 11 13 1" --trace local
    saw_calls
    same "$(blas_calls)" "[]"
}

@test "where another cuBLAS is in the global scope, the object still binds to that one" {
    wheel
    spy spy.so
    cuwhy --trace "$PROGRAMS/bind" global ./spy.so nothing local ./old.so run
    has "$out" "gemm stream=0"
    same "$(blas_calls)" "$ALL"
}

@test "a lazy entry that could bind to either of two copies is left to the loader" {
    wheel -Wl,-z,lazy
    spy spy.so
    cuwhy "$PROGRAMS/bind" global ./spy.so nothing lazy ./old.so run
    has "$out" "gemm stream=0"
    cuwhy "$PROGRAMS/bind" local ./spy.so nothing lazy ./old.so run
    same "$(xargs <<<"$out")" "0 11 13 1"
}

@test "direct calls are seen only under --fix or --check, and the command says so" {
    local flags
    for flags in -pie "-no-pie -fno-pic" -fcf-protection=full; do
        # shellcheck disable=SC2086
        static_program $flags
        static_prints "0 11 13 1" --trace
        same "$(blas_calls)" "[]"
        has "$said" "sees its cuBLAS calls only under --fix or --check"
        static_prints "0 11 13 1" --trace --check
        same "$(blas_calls) $(findings)" "$ALL [\"library.too-old\"]"
        has "$said" "multiply old_cublas_user.c:"
        lacks "$said" "linked in statically"
        static_prints "0 11 0 11" --fix
        same "$(fixes .rewrite)" '["library","library"]'
    done
    static_prints "0 11 13 1" --trace --fix=off
    same "$(blas_calls)" "[]"
}

@test "a library that calls its copy directly is patched, also when it is opened again" {
    wheel -Wl,-Bsymbolic
    runs "0 11 13 1" local
    same "$(findings)" "[]"
    cuwhy --fix "$PROGRAMS/bind" close ./old.so run close ./old.so run
    same "$(xargs <<<"$out")" "0 11 0 11 0 11 0 11"
}

@test "nothing is patched where one prologue is not on the allow-list" {
    static_program -DODD_PROLOGUE
    static_prints "0 11 13 1" --trace --fix
    same "$(blas_calls)" "[]"
    has "$said" "its functions begin with code that cuwhy does not patch, so cuwhy can neither see nor repair"
}

@test "a stripped program is told that its calls are not seen" {
    static_program -s -x c - -x none <<<'const char marker[] = "INVALID cublasSideMode_t TYPE";'
    static_prints "0 11 13 1" --trace --fix
    same "$(blas_calls)" "[]"
    has "$said" "no symbol table names its routines, so cuwhy can neither see nor repair"
}

@test "a driver failure mentions the static copy only where its calls are not seen" {
    local failing=(--inject cuMemAlloc_v2:status=1:when=2)
    wheel -Wl,-Bsymbolic
    message() { log 'all_of("finding") | map(select(.rule == "inject.failure"))[0].message'; }
    runs "13 1" "${failing[@]}" local
    has "$(message)" "old.so $UNSEEN"
    runs "13 1" "${failing[@]}" --check local
    has "$(message)" "was injected"
    lacks "$(message)" "$UNSEEN"
}

@test "doctor says how much of a static copy cuwhy sees" {
    local row="static: a copy is embedded in this file, and cuwhy sees"
    says() { has "$("$CUWHY" doctor --gpu sm_90 "$1" | tr -s ' \n' ' ')" "$2"; }
    wheel
    says old.so "$row its calls sm_90 cannot run"
    says old.so "cuwhy --fix runs it with a newer cuBLAS"
    static_program
    says static "$row its calls only under --fix or --check"
    static_program -DODD_PROLOGUE
    says static "$row only its driver calls: its functions begin with code"
    wheel -DSTUBS
    says old.so "in 2 fatbins sm_90 cannot run"
}

@test "the prologue decoder takes what may be moved, and nothing else" {
    cc -shared -fPIC -iquote "$ROOT/src" -o prologue.so "$ROOT/src/loader/prologue.c"
    length() {
        printf '%s\n' "$1" "ret" | tr ';' '\n' | cc -c -o code.o -x assembler -
        objcopy -O binary -j .text code.o code
        "$PYTHON" -c 'import ctypes; code = open("code", "rb").read()
print(ctypes.CDLL("./prologue.so").prologue_length(code, ctypes.c_size_t(len(code))))'
    }
    [[ $(uname -m) == x86_64 ]] || skip "it needs an x86-64 assembler"
    same "$(length 'push %r15; mov %rsi,%r15')" 5
    same "$(length 'mov %r12,-0x20(%rsp)')" 5
    same "$(length 'push %rbx; mov 0x100(%rsp),%rax')" 9
    # shellcheck disable=SC2016
    same "$(length 'push %rbp; sub $0x108,%rsp') $(length 'sub $8,%rsp; mov $1,%r8d')" "8 10"
    same "$(length 'endbr64; push %rbp')" 5
    local refused
    # shellcheck disable=SC2016
    for refused in 'push %rbx; mov 8(%rip),%eax' 'push %rbx; call 0' 'test %rdi,%rdi; je 0' \
        'push %rbx; jmp .+100' 'movabs $1,%rax' 'push %rbx'; do
        same "$refused: $(length "$refused")" "$refused: 0"
    done
}
