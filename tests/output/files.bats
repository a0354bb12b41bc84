#!/usr/bin/env bats
# What cuwhy's files hold, who may read them, and what others can plant in their way.
# shellcheck source=tests/load/helpers.bash
source "$BATS_TEST_DIRNAME/../load/helpers.bash"

STRANGER=54321

shared_folder() {
    mkdir -m 1777 shared
    mkdir private && echo precious >private/victim
}

give_away() { chown -h "$STRANGER" "$@" 2>/dev/null || skip "only root can play another user"; }
victim_is_untouched() { same "$(ls -A private) $(<private/victim)" "victim precious"; }

# refuses_log NAME WHY
refuses_log() {
    capture timeout "$PATIENCE" "$CUWHY" --log "$1" "$JOB" fail=1 exit=7
    same "$status" 7
    has "$said" "cannot write the log $WORK/$1: $2"
    has "$said" "error[handle.null]"
}

@test "no output holds matrix data, a scalar's value, the environment or the command line" {
    # Each float is 12345.678, whose bytes are 0x4640e6b6.
    CANARY_NAME=canary-value calls --check --fix "${EVERY_OUTPUT[@]}" 'secret = [12345.678] * 256  # canary-argument
x, on_host = device(secret), host(secret)
call("cublasSgemm_v2", A=x, B=x, alpha=on_host, beta=on_host)
call("cublasSgemm_v2", A=x, B=x, alpha=on_host, beta=on_host, lda=1)
call("cublasSgemm_v2", A=device(secret[:7] + [NAN]), B=x, alpha=on_host)
matmul(A=x, B=x, alpha=on_host, beta=on_host, Bdesc=(F32, 16, 16, 8))
call("cusolverDnSpotrf", A=device([-12345.678] * 256)); wait()'
    same "$status $(log 'all_of("finding") | length >= 3')" "0 true"
    lacks "$err" Traceback
    same "$(grep -ilE "canary|\b12345\.[67]|1\.2345[0-9]*e|[4c]640e6b6|b6e640[4c]6|1178658486" "$LOG" job.* err)" ""
    same "$(LC_ALL=C grep -laP '\xb6\xe6\x40[\x46\xc6]' "$LOG" job.* err)" ""
    lacks "$(cat "$LOG" job.*)" "$PATH"
    has "$(log 'all_of("finding") | map(.rule)')" value.not-finite
    option_acts --fix
}

@test "logs and flight records are private whatever the umask, and the metrics are not writable by others" {
    umask 000
    cuwhy --log-size 4K --log-keep 1 "${EVERY_OUTPUT[@]}" "$JOB" fail=10
    same "$(stat -c '%n %a' log.* job.* | xargs)" "log.jsonl 600 log.jsonl.1 600 log.jsonl.first 600 job.flight 600 job.prom 644"
}

@test "a log is not written through a link in a shared folder, whoever made it" {
    shared_folder
    ln -s ../private/victim shared/existing
    ln -s "$WORK/private/new" shared/dangling
    ln -s shared/existing by-way-of
    for name in shared/existing shared/dangling by-way-of; do
        refuses_log $name "it is a link in a shared folder"
    done
    ln private/victim shared/hard
    refuses_log shared/hard "it is a link in a shared folder"
    victim_is_untouched
}

@test "a link that replaces the log of a running job is not followed" {
    shared_folder
    start_job --log shared/log --log-size 4K "$JOB" fail=1 touch=paused await=resume fail=10 exit=7
    until_paused
    ln -sf ../private/victim shared/log
    resume
    same "$status" 7
    has "$err" "it is a link in a shared folder"
    victim_is_untouched
}

@test "links at the names of rotated logs, the flight record and the metrics are not followed" {
    shared_folder
    for name in log.1 log.2 job.flight job.prom; do ln -s ../private/victim shared/$name; done
    ln -s ../private/new shared/log.3
    capture "$CUWHY" --log shared/log --log-size 4K --flight shared/job.flight --metrics shared/job.prom "$JOB" fail=30 exit=7
    same "$status $(records last.failed shared/log) $(find shared -name 'log*' -type f | wc -l)" "7 30 5"
    victim_is_untouched
}

@test "a flight record that is replaced by a link does not grow through it" {
    shared_folder
    start_job --flight shared/job.flight "$JOB" pass=1 touch=paused await=resume threads=4 pass=1 exit=7
    until_paused
    ln -sf ../private/victim shared/job.flight
    resume
    same "$status" 7
    victim_is_untouched
    preload_acts
}

@test "the metrics' temporary file is always new, under a name that changes" {
    needs strace
    strace -o calls true || skip "strace is not allowed here"
    capture strace -f -o calls -e trace=open,openat,creat "$CUWHY" --metrics job.prom "$JOB" pass=1
    capture strace -f -A -o calls -e trace=open,openat,creat "$CUWHY" --metrics job.prom "$JOB" pass=1
    grep 'job\.prom\.' calls >opened
    same "$(grep -vc 'O_CREAT|O_EXCL' opened)" 0
    same "$(grep -o 'job\.prom\.[^"]*' opened | sort | uniq -d) $(($(wc -l <opened) >= 2))" " 1"
}

@test "no file is made through another user's link to a folder" {
    shared_folder
    mkdir shared/theirs
    ln -s ../private shared/link && ln -s ../../private shared/theirs/link
    give_away shared/link shared/theirs shared/theirs/link
    for folder in shared/link shared/theirs/link; do
        capture "$CUWHY" --log $folder/victim --flight $folder/job.flight --metrics $folder/victim "$JOB" fail=1 exit=7
        same "$status $(grep -c "another user's link" <<<"$err")" "7 3"
    done
    victim_is_untouched
}

@test "a log is not written to another user's file or FIFO in a shared folder" {
    shared_folder
    touch shared/file && mkfifo shared/fifo && exec 8<>shared/fifo
    give_away shared/file shared/fifo
    refuses_log shared/file "it is another user's"
    refuses_log shared/fifo "it is another user's"
    [[ ! -s shared/file ]] && ! read -r -t 0 -u 8
}

@test "the user's own links to folders, links in private folders and /dev/stdout are followed" {
    shared_folder
    ln -s ../private shared/mine && ln -s real private/link
    capture "$CUWHY" --log shared/mine/link --flight shared/mine/job.flight --metrics shared/mine/job.prom "$JOB" fail=1
    same "$(records last.failed private/real) $(metric failures private/job.prom) $(records 'numbers' private/job.flight)" "1 1 [1]"
    same "$("$CUWHY" --log /dev/stdout "$JOB" fail=1 2>/dev/null | records last.failed)" 1
    "$CUWHY" --log /dev/fd/5 "$JOB" fail=1 2>/dev/null 5>shared/opened-by-the-shell
    same "$(records last.failed shared/opened-by-the-shell)" 1
}

@test "in a folder that is open to all but not sticky, only another user's link is refused" {
    mkdir -m 777 volume
    ln -s /dev/stdout volume/mine && ln -s /dev/stdout volume/theirs && touch volume/squashed
    give_away volume/theirs volume/squashed
    same "$("$CUWHY" --log volume/mine "$JOB" fail=1 2>/dev/null | records last.failed)" 1
    capture "$CUWHY" --log volume/squashed "$JOB" fail=1
    same "$(records last.failed volume/squashed)" 1
    refuses_log volume/theirs "it is behind another user's link"
}
