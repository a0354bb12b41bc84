# shellcheck shell=bash
# Builds objects around tests/programs/old_cublas.c, a cuBLAS that is older than the GPU.
# shellcheck source=tests/repair/helpers.bash
source "$(dirname "${BASH_SOURCE[0]}")/repair/helpers.bash"

OLD_CUBLAS=$ROOT/tests/programs/old_cublas.c
OLD_USER=$ROOT/tests/programs/old_cublas_user.c

# compile OUTPUT ARGUMENT...
compile() {
    [[ $(uname -m) == x86_64 ]] || skip "the test programs have x86-64 assembly"
    mkdir -p "$(dirname "$1")"
    cc -g -O0 -isystem "$CUDA_ROOT/include" -o "$@" "$BUILD/standins/libcuda.so.1" -ldl
}

# wheel [FLAG...]: old.so, which holds the copy and calls it through its own PLT, as faiss's does.
wheel() { compile old.so -shared -fPIC "$OLD_CUBLAS" "$OLD_USER" "$@"; }

# static_program [FLAG...]: ./static, which calls its copy directly.
static_program() { compile static -DPROGRAM "$OLD_CUBLAS" "$OLD_USER" "$@"; }

# spy FILE [FLAG...]: a cuBLAS 13 that prints what it is given.
spy() { compile "$1" -shared -fPIC -DSPY -DMAJOR=13 -Wl,-soname,libcublas.so.13,-Bsymbolic "$OLD_CUBLAS" "${@:2}"; }

# runs OUTPUT [OPTION...] HOW: opens old.so as tests/programs/bind.c does, and runs its two products.
runs() {
    cuwhy "${@:2:$#-2}" "$PROGRAMS/bind" "${!#}" ./old.so run
    same "$(xargs <<<"$out")" "$1"
}

findings() { log 'all_of("finding") | map(select(.severity != "note") | .rule)'; }
