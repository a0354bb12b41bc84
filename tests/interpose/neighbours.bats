#!/usr/bin/env bats
# Other tools in the same process. Those that need a GPU are in gpu/neighbours.bats.
# shellcheck source=tests/load/helpers.bash
source "$BATS_TEST_DIRNAME/../load/helpers.bash"

# preloaded LIST: runs load/busy with these preloads, in this order.
preloaded() {
    capture timeout "$PATIENCE" env LD_PRELOAD="$1" CUWHY_LOG="$LOG" CUWHY_TRACE=1 CUWHY_METRICS=job.prom "$LOAD/busy"
}

# beside LIBRARY: it is preloaded alone, before cuwhy and after it.
beside() {
    unsanitized_only
    preloaded "$1"
    local bare="$status|$out"
    has "$bare" "done"
    for order in "$1:$LIBCUWHY" "$LIBCUWHY:$1"; do
        rm -f "$LOG"
        preloaded "$order"
        same "$status|$out" "$bare"
        has_all_of_busy
    done
}

# sanitized COMPILER SANITIZER: builds load/busy as ./busy, which must run cleanly bare.
sanitized() {
    unsanitized_only
    needs "$1"
    # The driver writes to cuwhy's stack. The real one does not start under every sanitizer.
    [[ $FLOOR == gpu ]] || DRIVER=(-DWITH_DRIVER "$BUILD/standins/libcuda.so.1")
    "$1" -fsanitize="$2" -g -D_GNU_SOURCE -isystem "$CUDA_ROOT/include" -o busy "$ROOT/tests/load/busy.c" "${DRIVER[@]}" \
        -L"$CUDA_LIB" -l:libcublas.so.13 -l:libcublasLt.so.13 -pthread -ldl || skip "$1 has no $2 sanitizer"
    # Older sanitizers do not start where addresses are very random.
    ! setarch -R true || FIXED_ADDRESSES=(setarch -R)
    capture "${FIXED_ADDRESSES[@]}" ./busy
    [[ $status == 7 && -z $err ]] || skip "the $2 sanitizer does not run cleanly here even without cuwhy"
}

# finds_only BUG TEXT: the sanitizer says nothing of cuwhy, and still finds the program's own bug.
finds_only() {
    capture "${FIXED_ADDRESSES[@]}" "$CUWHY" --log "$LOG" "${EVERY_OUTPUT[@]}" ./busy
    same "$status $out$(grep -v -m 40 '^cuwhy:' <<<"$err")" "7 done"
    has_all_of_busy
    # Clang's sanitizers would take the place for this report from UBSan's options.
    capture env -u UBSAN_OPTIONS "${FIXED_ADDRESSES[@]}" "$CUWHY" ./busy "$1"
    has "$err" "$2"
}

@test "another dlsym interposer, before or after cuwhy, gets its calls, and so does cuwhy" {
    beside "$LOAD/interposer.so"
    same "$(tr -cd + <<<"$out" | wc -c)" 40
}

@test "jemalloc, before or after cuwhy, also across forks" {
    local jemalloc
    jemalloc=$(ldconfig -p | awk '/libjemalloc\.so\.2 / { print $NF; exit }')
    [[ $jemalloc ]] || skip "libjemalloc2 is not installed"
    beside "$jemalloc"
    LD_PRELOAD=$jemalloc cuwhy "$LOAD/forking" among-threads
    same "$status $(log 'all_of("summary") | length')" "0 13"
}

@test "GCC's AddressSanitizer finds the program's bug, and none of cuwhy's" {
    sanitized gcc address
    finds_only overflow heap-buffer-overflow
}

@test "Clang's AddressSanitizer finds the program's bug, and none of cuwhy's" {
    sanitized clang address
    finds_only overflow heap-buffer-overflow
}

@test "GCC's ThreadSanitizer finds the program's race, and none of cuwhy's" {
    sanitized gcc thread
    finds_only race "data race"
}

@test "under ThreadSanitizer, a forked child may start a thread" {
    sanitized gcc thread
    capture "${FIXED_ADDRESSES[@]}" "$CUWHY" --metrics job.prom ./busy fork
    same "$status $out $(metric failures)" "7 done 80"
}

@test "Clang's ThreadSanitizer finds the program's race, and none of cuwhy's" {
    sanitized clang thread
    finds_only race "data race"
}

@test "MemorySanitizer lets failures be explained" {
    sanitized clang memory
    finds_only none "error[handle.null]"
}

@test "gdb runs the program, and walks from cuBLAS and from cuwhy's own stack to the caller" {
    needs gdb
    unsanitized_only
    local gdb=(timeout "$PATIENCE" gdb -nx -batch -iex 'set debuginfod enabled off' -ex 'set breakpoint pending on')
    "${gdb[@]}" -ex run true | grep -q 'exited normally' || skip "gdb cannot trace here"
    capture "${gdb[@]}" -ex "set exec-wrapper $CUWHY --log $LOG" -ex 'break cublasLtMatrixLayoutCreate' -ex run \
        -ex backtrace -ex delete -ex 'catch syscall write' -ex continue -ex backtrace -ex delete -ex continue \
        --args "$JOB" pass=1 fail=1 exit=7
    same "$(grep -oE ' in (succeed|switch_stack|fail|main) ' <<<"$out" | xargs)" "in succeed in main in switch_stack in fail in main"
    has "$out" "exited with code 07"
    same "$(log 'last | [.calls, .failed]')" "[2,1]"
}
