#!/usr/bin/env bats
# Every way of reaching a function, against the real libcublas, which loads without a GPU.
# shellcheck source=tests/helpers.bash
source "$BATS_TEST_DIRNAME/../helpers.bash"

seen_once() {
    use_real_libraries
    capture "$@"
    same "$status $out" "0 1"
    cuwhy "$@"
    same "$status $out" "0 1"
    same "$(log 'all_of("call") | map([.fn, .status, .status_name, (.args | del(.alpha, .beta))])')" \
        '[["cublasSgemm_v2",1,"CUBLAS_STATUS_NOT_INITIALIZED",{"handle":"0x0","transa":"CUBLAS_OP_T","transb":"CUBLAS_OP_N","m":2,"n":3,"k":5,"A":"0xa000","lda":7,"B":"0xb000","ldb":11,"C":"0xc000","ldc":13}]]'
    same "$(log 'all_of("call")[0].library.path')" "$CUDA_LIB/libcublas.so.13"
}

bind() {
    [[ $1 != deep* ]] || not_under "address thread" "dlopen refuses RTLD_DEEPBIND"
    seen_once "$PROGRAMS/bind" "$@"
}

@test "linked" { seen_once "$PROGRAMS/sgemm_linked"; }
@test "linked by a library opened with RTLD_LOCAL" { bind local "$PROGRAMS/sgemm_plugin.so" call_linked; }
@test "linked by a library opened lazily" { bind lazy "$PROGRAMS/sgemm_plugin.so" call_linked; }
@test "dlsym on a handle" { bind local libcublas.so.13 dlsym; }
@test "dlvsym on a handle" { bind local libcublas.so.13 dlvsym; }
@test "dlsym on a handle opened with RTLD_DEEPBIND" { bind deep libcublas.so.13 dlsym; }
@test "dlvsym on a handle opened with RTLD_DEEPBIND" { bind deep libcublas.so.13 dlvsym; }
@test "dlsym on the handle of a library that needs cuBLAS" { bind local "$PROGRAMS/sgemm_plugin.so" dlsym; }
@test "dlsym with RTLD_DEFAULT" { bind global libcublas.so.13 default; }
@test "dlvsym with RTLD_DEFAULT" { bind global libcublas.so.13 default-version; }
@test "dlsym with RTLD_NEXT" { bind global libcublas.so.13 next; }
@test "RTLD_DEFAULT from an RTLD_LOCAL library" { bind local "$PROGRAMS/sgemm_plugin.so" call_default; }
@test "RTLD_NEXT from an RTLD_LOCAL library" { bind local "$PROGRAMS/sgemm_plugin.so" call_next; }

@test "RTLD_DEFAULT does not see into an RTLD_LOCAL library" {
    behaves_as_bare "$PROGRAMS/bind" local "$PROGRAMS/fake/libcublas.so.13" default
    same "$status" 3
    behaves_as_bare "$PROGRAMS/bind" local "$PROGRAMS/fake/libcublas.so.13" default-version
    same "$status" 3
}

@test "linked by a library opened with RTLD_DEEPBIND" { bind deep "$PROGRAMS/sgemm_plugin.so" call_linked; }
@test "linked by a library opened lazily with RTLD_DEEPBIND" { bind deep,lazy "$PROGRAMS/sgemm_plugin.so" call_linked; }

@test "called by a library that was not linked to cuBLAS, and so names no version" {
    bind global libcublas.so.13 nothing local "$PROGRAMS/sgemm_underlinked.so" call_linked
}

@test "a function that the loaded library lacks fails with a warning" {
    cp "$PROGRAMS/fake/libcublas.so.13" .
    LD_LIBRARY_PATH=$WORK cuwhy "$PROGRAMS/throws" after-failure
    has "$said" "cublasSetStream_v2 was called, but the cuBLAS that is loaded has no such function"
}

@test "dladdr names the real library for a function that dlsym gave" {
    behaves_as_bare "$PROGRAMS/bind" local "$PROGRAMS/fake/libcublas.so.13" dladdr
    same "$out" "$PROGRAMS/fake/libcublas.so.13"
}

# reaches STATUSES STEP...: each fake library returns a status of its own.
reaches() {
    export LD_LIBRARY_PATH=$PROGRAMS/fake
    capture "$PROGRAMS/bind" "${@:2}"
    same "${out//$'\n'/ }" "$1"
    cuwhy "$PROGRAMS/bind" "${@:2}"
    same "${out//$'\n'/ }" "$1"
    saw_calls
}

@test "two cuBLAS versions in one process each keep their callers" {
    reaches "112 113 112 113" global uses_12.so call_linked global uses_13.so call_linked \
        local libcublas.so.12 dlsym local libcublas.so.13 dlsym
    same "$(log 'all_of("call") | map(.status)')" "[112,113,112,113]"
}

@test "two copies of one version each keep their callers" {
    reaches "113 213 113" local uses_13.so call_linked local uses_renamed.so call_linked \
        local uses_13.so call_linked
}

@test "a global copy wins over a caller's own, as it does bare" {
    reaches "113 113" global uses_13.so call_linked local uses_renamed.so call_linked
}

@test "a library that embeds cuBLAS keeps its copy, and does not capture others" {
    reaches "413 113" local embeds.so call_linked local uses_13.so call_linked
}

@test "another interposer after cuwhy still gets the call" {
    LD_PRELOAD=$PROGRAMS/fake/interposer.so reaches 313 local uses_13.so call_linked
}

@test "a library that is unloaded is not called again" {
    reaches "113 213 113" close uses_13.so call_linked close uses_renamed.so call_linked \
        close uses_13.so call_linked
}

@test "every declared and exported function has a wrapper of its version" {
    (($(wc -l <"$PROGRAMS/declared.txt") > 1300))
    nm -D --defined-only "$LIBCUWHY" | awk '{ print $3 }' | sort >ours
    same "$(comm -23 <(sort "$PROGRAMS/declared.txt") ours)" ""
}

@test "a linked driver is seen, and cuGetProcAddress picks the right ABI" {
    cuwhy --trace "$PROGRAMS/driver_linked"
    same "$status $out" "0 absent"
    same "$(log 'all_of("call") | map(.fn) | join(" ")')" \
        "cuDevicePrimaryCtxRetain cuMemAlloc_v2 cuCtxSynchronize cuCtxSynchronize_v2 cuStreamSynchronize_ptsz cuMemFree_v2"
}

launches_explained() {
    capture "$1"
    local bare=$out
    cuwhy "$1"
    same "$out" "$bare"
    same "$(log 'all_of("finding") | map("\(.rule) \(.call.kernel.name) \(.place.line)") | join(", ")')" \
        "launch.block-size graph::relax<4> 17, launch.cooperative-grid graph::relax<4> 19, launch.grid-size graph::relax<4> 24"
    same "$(log 'all_of("call") | map(.fn) | join(" ")')" "$2"
}

@test "launches through the shared runtime are reported once, as the runtime's calls" {
    launches_explained "$PROGRAMS/launches_shared" \
        "__cudaLaunchKernel cudaLaunchCooperativeKernel cudaLaunchKernelExC"
}

@test "launches through the static runtime are reported as the driver's calls" {
    local program=$PROGRAMS/launches_static
    [[ $FLOOR == gpu ]] || program=$PROGRAMS/launches_standin_static
    launches_explained "$program" "cuLaunchKernel cuLaunchCooperativeKernel cuLaunchKernelEx"
}

@test "the legacy API is explained, and cublasGetError answers as it does bare" {
    capture "$PROGRAMS/legacy"
    local bare=$out
    has "$bare" $'after a bad call 7\nread again 0'
    cuwhy "$PROGRAMS/legacy"
    same "$out" "$bare"
    same "$(log 'all_of("finding") | map(.rule) | join(" ")')" \
        "argument.leading-dimension argument.negative-size"
    same "$(log 'all_of("call")[0].args | [.transb, .alpha]')" '["t",0.5]'
}

@test "a linked driver is seen once, however the program was built" {
    for flags in "-no-pie -fno-pic" "-fno-plt" "-Wl,-z,now,-z,relro" "-Wl,-z,lazy"; do
        # shellcheck disable=SC2086
        cc $flags -isystem "$CUDA_ROOT/include" -o linked "$ROOT/tests/programs/driver_linked.c" "$BUILD/standins/libcuda.so.1"
        cuwhy --trace --inject cuMemFree:status=2:when=2 ./linked
        same "$status $(log 'all_of("call") | length')" "0 6"
    done
}
