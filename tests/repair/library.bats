#!/usr/bin/env bats
# A cuBLAS that is older than the GPU: the rule, the `library` rewrite, and the wait for its PTX.
# shellcheck source=tests/old_cublas.bash
source "$BATS_TEST_DIRNAME/../old_cublas.bash"

WIDE='import via_old; call("cublasSgemm_v2", n=32)'

# spied OUTPUT CODE: what a newer library is given while the code runs.
spied() { prints "$1" --fix --cublas spy.so "from via_old import *; $2"; }

@test "a cuBLAS with no kernel for the GPU is named, with its release and its file" {
    wheel
    fires library.too-old "cuBLAS 10.0.0, linked into old.so, is too old for this GPU, which is sm_90: that file's machine code ends at sm_75, and 1 of its 2 fatbins has no PTX" "$WIDE"
    has "$said" "run with --fix, which sends its calls to a newer cuBLAS (if there is none: pip install nvidia-cublas)"
    same "$(log 'all_of("finding") | last.repair')" library
    misses library.too-old 'import via_old; call("cublasSgemm_v2", n=32, lda=1)'
    misses library.too-old 'import via_old; gemm_ex(compute=68)'
    standins_only "it changes the GPU"
    STANDIN_GPU=sm_75 misses library.too-old "$WIDE"
    same "$(findings)" '["cause.unknown"]'
}

@test "the release of a static copy is not taken from its file's name" {
    wheel
    mv old.so libindex.so.1.7.2
    OLD=./libindex.so.1.7.2 fires library.too-old "cuBLAS 10.0.0, linked into libindex.so.1.7.2" "$WIDE"
}

@test "the note that foretold the failure is not printed as well" {
    compile old.so -shared -fPIC "$OLD_CUBLAS" "$OLD_USER" -x c - -x none <<<'#include <cuda.h>
int start(void) { CUcontext context; return cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0); }'
    local start='import via_old; C.CDLL("./old.so").start()'
    calls "$start; exit(1)"
    has "$said" "note[module.no-code]"
    calls "$start; $WIDE; exit(1)"
    has "$said" "error[library.too-old]"
    lacks "$said" "module.no-code"
}

@test "library: a static copy's products run in the newer cuBLAS on the loader's path" {
    wheel
    runs "0 11 0 11" --fix local
    same "$(fixes .rewrite)" '["library","library"]'
    has "$said" "fixed[library]: cublasSgemm_v2 ran in cuBLAS 13."
    has "$said" "why cuBLAS 10.0.0, linked into old.so, is too old"
}

@test "library: so do those of an old shared cuBLAS" {
    compile libcublas.so.10 -shared -fPIC -Wl,-soname,libcublas.so.10 "$OLD_CUBLAS"
    compile old.so -shared -fPIC "$OLD_USER" ./libcublas.so.10 -Wl,-rpath,"$PWD"
    runs "0 11 13 1" local
    has "$said" "cuBLAS 10.0.0, in libcublas.so.10, is too old"
    runs "0 11 0 11" --fix local
    same "$(fixes .rewrite)" '["library","library"]'
}

@test "library: a handle that was made unseen gets a twin at its first call" {
    wheel -DEARLY_HANDLE
    runs "0 11 0 11" --fix --trace local
    lacks "$(log 'all_of("call") | map(.fn)')" cublasCreate
    same "$(fixes .rewrite)" '["library","library"]'
}

@test "library: from cuBLAS 11 on, calls are left alone until one fails" {
    wheel -DMAJOR=11
    prints "0 35.0 0 35.0 0 35.0" --fix 'import via_old; [Product(n=n).show() for n in (16, 32, 16)]'
    same "$(fixes .call.args.n)" "[32,16]"
}

@test "library: a cuBLAS with code for the GPU is not replaced" {
    standins_only "it changes the GPU"
    wheel
    spy spy.so
    STANDIN_GPU=sm_75 spied 0 'print(call("cublasSgemm_v2"))'
    spied "create gemm stream=0 pointer=0 math=16 atomics=0 0" 'print(call("cublasSgemm_v2"))'
}

@test "library: the twin follows the stream and the modes, and is destroyed with the handle" {
    wheel
    spy spy.so
    spied "create gemm stream=1 pointer=1 math=16 atomics=1 gemm stream=0 pointer=0 math=16 atomics=0 destroy" '
for on in (1, 0):
    set_mode("Stream_v2", context() and on and made("cuStreamCreate", 0))
    set_mode("PointerMode_v2", on); set_mode("AtomicsMode", on)
    call("cublasSgemm_v2", **({"alpha": device([1]), "beta": device([1])} if on else {}))
must("cublasDestroy_v2", handle("cublas"))'
}

@test "library: each handle has a twin of its own, and one that died with its context is not destroyed" {
    wheel
    spy spy.so
    spied "create create destroy" 'first, second = handle("cublas"), made("cublasCreate_v2")
must("cublasDestroy_v2", first); must("cuDevicePrimaryCtxReset_v2", 0); must("cublasDestroy_v2", second)'
}

@test "library: no mode or algorithm that would narrow f32 is passed on" {
    spy spy.so
    local modes='[(set_mode("MathMode", mode), call("cublasSgemm_v2", n=32)) for mode in'
    wheel
    spied "create gemm stream=0 pointer=0 math=16 atomics=0" "$modes (1,)]"
    spied "create gemm_ex compute=68 algorithm=-1" 'gemm_ex(compute=F32, algo=99)'
    wheel -DMAJOR=11
    spied "create$(printf ' gemm stream=0 pointer=0 math=%s atomics=0' 0 16 2 3)" "$modes (1, 17, 2, 3)]"
}

@test "library: old compute types are translated, and a call that the old release refuses still fails" {
    wheel
    spy spy.so
    spied "create gemm_ex compute=70 algorithm=-1 0 15 7" \
        'print(gemm_ex(F64, F64, compute=F64), gemm_ex(compute=68), call("cublasSgemm_v2", lda=1))'
    wheel -DMAJOR=8
    prints 13 --fix=library --cublas spy.so 'import via_old; print(call("cublasSgemm_v2", n=32))'
}

@test "library: a product under capture is repaired, and the capture survives" {
    wheel
    prints "0 0 35.0" --fix 'from via_old import *
product, _ = Product(n=32), handle("cublas")
stream = capture(); set_mode("Stream_v2", stream)
status, graph = product.status(), C.c_void_p()
print(status, raw("cuStreamEndCapture", stream, ref(graph)))
must("cuGraphLaunch", made("cuGraphInstantiateWithFlags", graph, 0), stream)
print(*product.values())'
}

@test "library: loading it leaves dlerror, errno and the global scope alone" {
    spy spy.so
    compile probe.so -shared -fPIC -D_GNU_SOURCE "$OLD_CUBLAS" -x c - -x none <<'C'
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
int cublasCreate_v2(void **);
void run(void)
{
    void *handle;
    dlopen("/no/such/library", RTLD_NOW);
    errno = EDOM;
    cublasCreate_v2(&handle);
    printf("%d ", errno == EDOM);
    printf("%.16s ", dlerror());
    printf("%d\n", dlopen("libcublas.so.13", RTLD_NOW | RTLD_NOLOAD) && !dlsym(dlopen(NULL, RTLD_NOW), "cublasXerbla"));
}
C
    standins_only "the real driver changes errno"
    cuwhy --fix --cublas spy.so "$PROGRAMS/bind" local ./probe.so run
    same "$(xargs <<<"$out")" "create 1 /no/such/library 1"
}

@test "library: a call from a constructor, under the loader's lock, does not hang" {
    wheel
    cc -shared -fPIC -o caller.so -x c - -x none ./old.so <<<'void run(void);
__attribute__((constructor)) static void early(void) { run(); }'
    capture timeout 60 "$CUWHY" --fix "$PROGRAMS/bind" local ./old.so run local ./caller.so nothing
    same "$(xargs <<<"$out")" "0 11 0 11 0 11 0 11"
}

@test "library: a static cuBLASLt in the global scope does not capture the newer library's calls" {
    standins_only "the real cuBLAS calls private functions of cuBLASLt"
    wheel -x c - -x none <<<'int cublasLtCreate(void) { return 1; }'
    runs "0 11 0 11" --fix=library global
}

@test "library: it is found in the environment's wheels, and in a toolkit" {
    local packages=env/lib/python3.12/site-packages found='import via_old; call("cublasSgemm_v2", n=32)'
    uses() { has "$(fixes .message)" "$1"; }
    wheel
    spy "$packages/nvidia/cu13/lib/libcublas.so.13"
    spy "tool[kit]/lib64/libcublas.so.13"
    cp old.so "$packages"
    OLD=$PWD/$packages/old.so calls --fix "$found"
    uses "$packages/nvidia/cu13/lib/libcublas.so.13"
    VIRTUAL_ENV=$PWD/env calls --fix "$found"
    uses "$packages/nvidia/cu13/lib/libcublas.so.13"
    standins_only "the interpreter may have wheels of its own"
    # The loader stops at a broken file, which hides every cuBLAS on its path.
    mkdir broken && echo >broken/libcublas.so.13
    CUDA_HOME="$PWD/tool[kit]" LD_LIBRARY_PATH=$PWD/broken:$LD_LIBRARY_PATH calls --fix "$found"
    uses "tool[kit]/lib64/libcublas.so.13"
}

@test "library: with no newer cuBLAS it says how to get one, and tile takes over" {
    wheel -DMAJOR=14
    runs "0 11 0 11" --fix local
    same "$(fixes .rewrite)" '["tile"]'
    has "$said" "no newer cuBLAS for this GPU and driver was found; get one with \`pip install nvidia-cublas\`"
    runs "0 11 13 1" --fix=library local
    has "$said" "--fix=library could not repair it: no newer cuBLAS"
}

@test "--cublas: a file that cannot serve is refused with the reason, and no other is tried" {
    wheel
    refuses() {
        runs "0 11 13 1" --fix=library --cublas "$1" local
        has "$said" "--cublas names a file that cannot be used: $2"
    }
    refuses "$PROGRAMS/framework.so" "it is not cuBLAS"
    spy nine.so -UMAJOR -DMAJOR=9
    refuses nine.so "its release, 9.0.0, is not new enough"
    compile twelve.so -shared -fPIC -DMAJOR=12 "$OLD_CUBLAS"
    refuses twelve.so "it has no machine code for sm_"
    capture "$CUWHY" --cublas missing.so true
    has "$status $err" "2 cuwhy: bad --cublas 'missing.so': No such file"
    spy spy.so
    CUWHY_CUBLAS=spy.so calls --fix 'import via_old, os; os.chdir("/"); call("cublasSgemm_v2")'
    has "$out" "gemm stream=0"
}

# cached PTX_BYTES ARCHITECTURE: an entry in the driver's cache, as driver 580 writes them.
cached() {
    mkdir -p cache/a/b
    "$PYTHON" -c 'import struct, sys
key = int(sys.argv[1]) + 32
with open("cache/a/b/entry", "wb") as entry:
    entry.write(struct.pack("<IQQQ", 65, key, 1000, 0))
    entry.write(f"Jul  7 202612:14:08HOST64{sys.argv[2]}\n.version 6.3".encode())
    entry.truncate(28 + key + 1000)' "$@"
}

@test "a long compilation of PTX is announced once, unless the driver's cache may hold it" {
    standins_only "it needs an sm_90, and writes the driver's cache"
    local twice='import via_old; made("cublasCreate_v2"); made("cublasCreate_v2")'
    local start='import via_old; C.CDLL("./old.so").start(); C.CDLL("./old.so").start()'
    export CUDA_CACHE_PATH=$PWD/cache
    with_ptx() {
        wheel -DPTX_MIB="$1" -x c - -x none <<<'#include <cuda.h>
int start(void) { CUcontext context; return cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0); }'
    }
    with_ptx 120
    fires module.long-compile "stand still for about 10 minutes while the driver compiles 120.0 MiB of PTX in old.so: those kernels have no machine code for this GPU" "$start"
    same "$(findings)" '["module.long-compile"]'
    has "$said" "warning[module.long-compile]"
    fires module.long-compile "120.0 MiB of PTX" "$twice"
    has "$("$CUWHY" doctor --gpu sm_90 old.so | tr -s ' \n' ' ')" \
        "first run may stand still for about 10 minutes while the driver compiles up to 120.0 MiB of PTX"
    lacks "$("$CUWHY" doctor --gpu sm_75 old.so)" "first run"
    STANDIN_GPU=sm_75 misses module.long-compile "$start"
    cached "$((120 << 20))" sm_80
    fires module.long-compile "are not in the driver's cache" "$start"
    cached "$((121 << 20))" sm_90
    fires module.long-compile "are not in the driver's cache" "$start"
    rm cache/a/b/entry && truncate -s 40M cache/a/b/unknown_format
    misses module.long-compile "$start"
    rm cache/a/b/unknown_format
    cached "$((120 << 20))" sm_90
    misses module.long-compile "$start"
    CUDA_CACHE_DISABLE=1 fires module.long-compile "CUDA_CACHE_DISABLE turns the driver's cache off" "$start"
    rm -r cache
    with_ptx 15
    misses module.long-compile "$start"
    lacks "$("$CUWHY" doctor --gpu sm_90 old.so)" "first run"
}
