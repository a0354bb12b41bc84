#!/usr/bin/env bats
# Language runtimes, and ordinary tricks of processes, that a preloaded library can break.
# shellcheck source=tests/load/helpers.bash
source "$BATS_TEST_DIRNAME/../load/helpers.bash"

SOURCES=$BATS_TEST_DIRNAME/../hosts
PROCESS=$PROGRAMS/hosts/process
LINK_CUBLAS=(-L"$CUDA_LIB" -l:libcublas.so.13 -l:libcublasLt.so.13)

rules() { log 'all_of("finding") | map(.rule) | unique'; }

@test "LuaJIT's compiled loops call a solver, and fail in one" {
    needs luajit
    unsanitized_only
    result_is_bare -- luajit "$SOURCES/compiled.lua"
    same "$status $(xargs <<<"$out") $(log 'last.calls > 500') $err" "0 0 true true "
    result_is_bare -- luajit "$SOURCES/compiled.lua" fail
    same "$status $(rules)" '0 ["argument.leading-dimension"]'
}

@test "Boehm's collector stops threads that solve, and threads that fail" {
    [[ -f $(cc -print-file-name=libgc.so) ]] || skip "Boehm's collector is not installed; scripts/setup hosts gets it"
    unsanitized_only
    for collector in libgc.so libgc.a; do
        cc -g -D_GNU_SOURCE -isystem "$CUDA_ROOT/include" -o collected "$SOURCES/collected.c" -pthread "-l:$collector" \
            "${LINK_CUBLAS[@]}" -l:libcusolver.so.12 -l:libcudart.so.13 -Wl,-rpath-link,"$CUDA_LIB"
        result_is_bare -- ./collected
        same "$collector $status $out $(log 'last.calls > 12000') $err" "$collector 0 ok true "
        result_is_bare -- ./collected fail
        same "$collector $status $out $(log last.failed)" "$collector 0 ok 4000"
    done
}

# build_rust OPTION...
build_rust() {
    needs rustc
    MAKEFLAGS='' rustc "$@" -o app "$SOURCES/main.rs" "${LINK_CUBLAS[@]/#/-Clink-arg=}"
}

frames() { log 'all_of("call")[0].backtrace | map(.function // "") | join("\n")'; }

@test "a Rust program's frames are named in its own words, in both manglings" {
    local line
    line=$(grep -n 'fails here' "$SOURCES/main.rs" | cut -d: -f1)
    for mangling in "" -Csymbol-mangling-version=v0; do
        build_rust -g ${mangling:+"$mangling"}
        result_is_bare -- ./app
        same "$status $out" "0 11 true"
        has "$(sed 's/<T>//; s/<_>//; s/<\[u8; _\]>//' <<<"$said")" "at <main::gpu::Handle as main::Bind>::bind main.rs:$line main::main::{"
        has "$said" "} main.rs:22 main::main main.rs:23 "
        lacks "$said" std::
        same "$(frames | grep -cE '^_(ZN|R)|::h[0-9a-f]{16}|\$')" 0
    done
}

@test "every function of Rust's standard library is demangled as binutils does it, but for generic arguments" {
    build_rust -Csymbol-mangling-version=v0
    nm app | awk '$2 ~ /^[tT]$/ && $3 ~ /^_(R|ZN)[[:alnum:]_$.]*$/ { print $3 }' | head -n 600 >symbols
    calls 'context(); module = made("cuModuleLoadData", ptx())
for symbol in open("symbols", "rb").read().split(): raw("cuModuleGetFunction", host([0]), module, symbol)'
    log 'all_of("call")[].kernel.name' >ours
    c++filt --no-verbose <symbols >theirs
    same "$(grep -cE '^_(R|ZN)' ours)" 0
    paste ours theirs | grep -vE '[<{].*	|	.*[<{]' | sed 's/\.llvm\..*//; s/ (\.[^)]*)$//' >plain
    (($(wc -l <plain) > 50))
    same "$(awk -F'\t' '$1 != $2' plain)" ""
}

# The summary comes just after the program has gone. The reader of a pipe waits for it.
go_run() { capture bash -c 'set -o pipefail; { "$@" 2>&1 >&3 | cat >&2; } 3>&1' - "$CUWHY" "$@"; }

build_go() {
    needs go strace
    unsanitized_only
    cp "$SOURCES/main.go" .
    GOCACHE=$BUILD/go-cache CGO_LDFLAGS="${LINK_CUBLAS[*]/-l:/$CUDA_LIB/}" go build -o app main.go
}

@test "a Go program that reaps orphans, or gives up its output, is not held up" {
    build_go
    ACT=reap cuwhy --trace timeout 20 ./app
    same "$status $(log 'all_of("call") | length')" "0 8"
    (ACT=detach "$CUWHY" --log "$LOG" ./app 2>&1 & echo $! >pid) | cat >output
    kill -0 "$(<pid)"
    touch stop
    same "$(<output)" 00000000
}

@test "a Go program's summary reaches a log on its stdout" {
    build_go
    # The shell does not wait for it meanwhile, so its status can be read on any kernel.
    ("$CUWHY" --log /dev/stdout ./app & exec sleep 2) | cat >output
    has "$(<output)" '"type":"summary"'
}

@test "a Go program gets its summary, and a healthy one no second process" {
    build_go
    capture strace -f -e trace=execve -o started "$CUWHY" ./app
    same "$status $out $err $(grep -c execve started)" "0 00000000  2"

    go_run --log "$LOG" ./app 3
    same "$status $out" "3 000000001"
    has "$said" "error[handle.null]"
    has "$said" "1 of 10 calls failed, and the program"
    # Before Linux 6.15 the status is lost where the parent is quicker than cuwhy.
    [[ $said == *"has ended"* ]] || same "$(log 'last | [.type, .calls, .failed, .exit_status, .program]')" '["summary",10,1,3,"app"]'
    same "$(log 'map(.pid) | unique | length')" 1
}

@test "a child of vfork that calls exit prints no summary, and its parent still does" {
    not_under "address thread" "the sanitizer makes vfork a fork"
    result_is_bare -- "$PROCESS" vfork
    same "$status $out $(grep -c 'calls\? failed' <<<"$err")" "0 ok 1"
    has "$said" "2 of 2 calls failed, and the program has ended"
    same "$(log 'all_of("summary") | length')" 0
}

@test "a signal handler jumps out of failing calls, on the thread that it was meant for" {
    not_under "address thread" "the sanitizer does not follow a jump from one stack to another"
    for way in time-out user-signal real-time-signal; do
        result_is_bare "${EVERY_OUTPUT[@]}" -- "$PROCESS" "$way"
        same "$way $status $out $(log 'all_of("finding") | group_by(.tid) | length > 1')" "$way 0 ok true"
    done
}

@test "a seccomp filter that kills debuggers lets solves and failures through" {
    not_under "address thread undefined" "the sanitizer's runtime makes such calls"
    result_is_bare "${EVERY_OUTPUT[@]}" --check -- "$PROCESS" sandbox
    same "$status $out $(rules)" '0 ok ["handle.null"]'
    option_acts --check
}

@test "every option works under a stack limit of 64 KiB" {
    standins_only "the real libraries need more"
    not_under "address thread" "the sanitizer's frames are larger"
    capture bash -c 'ulimit -s 64; exec "$@"' - "$CUWHY" --log "$LOG" "${EVERY_OUTPUT[@]}" --check --fix \
        "$JOB" mix=3000 threads=2 mix=3000
    same "$status $(metric calls) $(log last.failed)" "0 9000 18"
    option_acts --check --fix
}

@test "calls on a small fiber, and below a function with no unwind entry, are explained" {
    standins_only "the real libraries need more stack"
    not_under "address thread" "the sanitizer's frames are larger"
    for how in fiber no-fde; do
        result_is_bare -- "$PROCESS" "$how"
        same "$status $out $(log 'all_of("call")[0].backtrace | map(.function)[:2]')" '0 ok ["fail","solve_and_fail"]'
    done
}

@test "a wild return address ends a backtrace" {
    [[ -f $BUILD/obj/libunwind.a ]] || skip "this build has GCC's unwinder, which reads the code at any return address"
    result_is_bare -- "$PROCESS" wild-return
    same "$status $out $(log 'all_of("call")[0].backtrace | last.function')" "0 ok below_a_wild_return_address"
}

# plugin NAME LINE: builds libplugin.so, whose one function fails on that line.
plugin() {
    printf '#line %d "%s.c"\nint %s(void) { return cublasSetStream_v2(0, 0) + 1; }\n' "$2" "$1" "$1" >"$1.c"
    cc -g -w -shared -fPIC "${@:3}" -o libplugin.so "$1.c" "${LINK_CUBLAS[@]}"
}

places() { log 'all_of("call") | map(.backtrace[0] | "\(.function) \(.line)") | join(", ")'; }

@test "frames never get the names of a later build" {
    local load='import ctypes, os; plugin = ctypes.CDLL("./libplugin.so")'
    for id in sha1 none; do
        plugin second 20 -Wl,--build-id=$id && mv libplugin.so later.so
        plugin first 10 -Wl,--build-id=$id
        cuwhy "$PYTHON" -c "$load; os.rename('later.so', 'libplugin.so'); plugin.first()"
        # Only root can still read the file.
        [[ $(places) == "first 10" ]] || same "$(places)" "null null"
    done
}

@test "a library that is rebuilt and loaded again gets its new names" {
    plugin second 20 && mv libplugin.so later.so
    plugin first 10
    cuwhy "$PYTHON" -c 'import ctypes, os, _ctypes; ctypes.CDLL("libcublas.so.13")
plugin = ctypes.CDLL("./libplugin.so"); plugin.first(); _ctypes.dlclose(plugin._handle)
os.rename("later.so", "libplugin.so"); ctypes.CDLL("./libplugin.so").second()'
    same "$(places)" "first 10, second 20"
}

@test "a library that was loaded by a relative path keeps its names in another folder" {
    mkdir elsewhere
    plugin second 20 && mv libplugin.so elsewhere
    plugin first 10
    cuwhy "$PYTHON" -c 'import ctypes, os; plugin = ctypes.CDLL("./libplugin.so"); os.chdir("elsewhere"); plugin.first()'
    same "$(places)" "first 10"
}
