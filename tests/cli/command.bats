#!/usr/bin/env bats
# The command, its variables, and installing.
# shellcheck source=tests/helpers.bash
source "$BATS_TEST_DIRNAME/../helpers.bash"

# refuses TEXT ARGUMENT...
refuses() {
    capture "$CUWHY" "${@:2}"
    same "$status $out" "2 "
    has "$err" "cuwhy: "
    has "$err" "$1"
}

@test "the program keeps the pid, its arguments and its exit status" {
    # shellcheck disable=SC2016
    capture bash -c 'echo $$; exec "$0" -- bash -c "echo \$\$ \$*; exit 7" - --trace "a b"' "$CUWHY"
    same "$status" 7
    same "$out" "${out%%$'\n'*}"$'\n'"${out%%$'\n'*} --trace a b"
}

@test "a bad option exits 2 with a message" {
    refuses "unknown option '--frobnicate'" --frobnicate true
    refuses "unknown option '--tr'" --tr true
    refuses "--trace takes no value" --trace=1 true
    refuses "--log needs a value" --log
    refuses "needs a value" --log '' true
    refuses "%p, %h" --log 'a%z' true
    refuses "%p, %h" --log 'a%' true
    refuses "%p, %h" --log 'a%q{B' true
    refuses "no program"
}

@test "a program that cannot be run gives the shell's statuses" {
    capture "$CUWHY" ./absent
    same "$status $err" "127 cuwhy: cannot run ./absent: No such file or directory"
    capture "$CUWHY" /dev/null
    same "$status" 126
}

@test "--help and --version" {
    capture "$CUWHY" --help
    has "$status $out" "0 usage: cuwhy"
    has "$out" "--inject SPEC"
    capture "$CUWHY" --version
    [[ $out =~ ^cuwhy\ [0-9]+\.[0-9]+\.[0-9]+$ ]]
}

@test "an existing LD_PRELOAD is kept, and cuwhy is in it once" {
    LD_PRELOAD=libm.so.6 capture "$CUWHY" "$CUWHY" printenv LD_PRELOAD
    same "$out" "$LIBCUWHY:libm.so.6"
}

@test "LD_PRELOAD and the variables do what the command does" {
    capture env LD_PRELOAD="$LIBCUWHY" CUWHY_LOG=log.jsonl CUWHY_INJECT='cublasSgemm:status=13' \
        "$PROGRAMS/sgemm_linked"
    same "$out" 13
    same "$(log 'map(.type) | join(" ")')" "call finding summary"
}

@test "a bad variable warns once, and the program still runs" {
    capture env LD_PRELOAD="$LIBCUWHY" CUWHY_TRACE=banana CUWHY_INJECT=nonsense CUWHY_LOG=%z \
        "$PROGRAMS/crowd"
    same "$status" 0
    same "$(grep -o '^cuwhy: warning: ignoring CUWHY_[A-Z]*' <<<"$err" | sort | uniq -c | xargs -n1 | grep -c '^1$')" 3
}

@test "two of a switch's words are not one of them" {
    capture env LD_PRELOAD="$LIBCUWHY" CUWHY_TRACE=1,on "$PROGRAMS/sgemm_linked"
    has "$said" "ignoring CUWHY_TRACE=1,on"
}

@test "an installed cuwhy finds its library after a move, and through a link" {
    make -s -C "$ROOT" install BUILD="$BUILD" PREFIX="$WORK/first"
    mv first second
    ln -s second/bin/cuwhy link
    capture ./link "$PROGRAMS/sgemm_linked"
    has "$said" handle.null
    rm second/lib/libcuwhy.so
    capture ./link true
    has "$status $err" "125 cuwhy: cannot find"
}
