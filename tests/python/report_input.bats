#!/usr/bin/env bats
# What cuwhy report reads.
# shellcheck source=tests/python/helpers.bash
source "$BATS_TEST_DIRNAME/helpers.bash"

bad_lines() { reported '.input.bad_lines[] | "\(.line) \(.reason)"' "$@"; }

@test "compression, CRLF, byte-order marks, blank lines and stdin give the same report" {
    gzip <"$EARLY_LOG" >packed
    { head -c 5000 "$EARLY_LOG" | gzip && tail -c +5001 "$EARLY_LOG" | gzip; } >members
    { head -c 5000 "$EARLY_LOG" | xz && head -c 8 /dev/zero && tail -c +5001 "$EARLY_LOG" | xz -9; } >two.xz
    { head -c 5000 "$EARLY_LOG" | bzip2 && tail -c +5001 "$EARLY_LOG" | bzip2; } >two.bz2
    jq -c '{pid} + .' "$EARLY_LOG" >reordered
    jq -cs . "$EARLY_LOG" >array
    sed 's/$/\r/' "$EARLY_LOG" >crlf
    { printf '\xef\xbb\xbf' && cat "$EARLY_LOG"; } >marked
    iconv -t UTF-16 crlf >little
    iconv -f UTF-8 -t UTF-16BE marked | gzip >big
    sed 's/.*/\n  & \n\t/' "$EARLY_LOG" >spaced
    head -c -1 "$EARLY_LOG" >unended
    { head -c 3000000 /dev/zero && cat "$EARLY_LOG"; } >truncated_by_logrotate
    local expected
    expected=$(reported . "$EARLY_LOG")
    for file in packed members two.xz two.bz2 reordered array crlf marked little big spaced unended truncated_by_logrotate; do
        mkdir "in_$file" && cp "$file" "in_$file"
        same "$file $(reported . "$file")" "$file $expected"
        same "$file $(reported . "in_$file")" "$file $expected"
    done
    for packer in gzip xz bzip2; do same "$("$packer" <"$EARLY_LOG" | reported . -)" "$expected"; done
}

@test "a folder gives its logs, rotated ones too, and each file counts once" {
    mkdir -p logs/deep
    made 'finding()' | tee logs/job logs/job.1 | gzip >logs/deep/job.2.gz
    echo 'cuwhy_running 1' >logs/job.prom
    cp "$CUWHY" logs/binary
    mkfifo logs/pipe
    ln -s .. logs/deep/loop && ln -s job logs/link && ln -s gone logs/dangling
    report --json=logs/report.json --html=logs/report.html --perfetto=logs/trace.json logs
    report --json=logs/report.json --html=logs/report.html --perfetto=logs/trace.json logs
    same "$status $err" "1 "
    same "$(reported '[.totals.errors, .input.files, .input.bad_line_count, .input.bad_files]' logs logs/job ./logs/)" "[3,3,0,[]]"
}

@test "every file that gave no record is named, and those that cannot hide an error leave the status 0" {
    mkdir logs && made 'summary()' >logs/job
    report logs
    same "$status $out" "0 no findings; 0 of 1 call failed, in 1 process"
    for number in {10..39}; do echo 'cuwhy_running 1' >"logs/$number.prom"; done
    head -c 3M /dev/zero | tr '\0' x >logs/one-line.json
    cp "$CUWHY" logs/binary && : >logs/empty && mkfifo logs/pipe && ln -s gone logs/dangling
    report --html=page logs
    has "$status $(xargs <<<"$out")" "0 no findings; 0 of 1 call failed, in 1 process; nothing was taken from 35 files"
    same "$(grep -c '^  logs/.*: it holds no record$' out) $(grep -c 'logs/.*: it ' page)" "31 35"
    for line in "binary: it is not text" "empty: it is empty" "pipe: it is not a regular" "dangling: it is a link"; do
        has "$out" "  logs/$line"
    done
    lacks "$out" "bad line"
    report logs/job logs/one-line.json
    has "$out" "1 bad line"
    capture "$CUWHY" repro logs
    same "$status $(grep -c '^cuwhy: logs/' err)" "1 35"
}

@test "input that may hide an error is named, and gives the status 2 where the rest has none" {
    calls "$FAILS"
    mkdir hiding
    cp err hiding/printed
    jq . "$LOG" >hiding/indented
    gzip <"$LOG" | head -c 30 >hiding/cut.gz
    cut -c 1-60 "$LOG" >hiding/narrow
    printf '\x28\xb5\x2f\xfd' >hiding/job.zst
    "$PYTHON" -m zipfile -c hiding/job.zip "$LOG"
    echo '{"MESSAGE":null}' >hiding/journal
    made 'finding(v=2)' >hiding/newer
    { made 'gemm()' && made 'finding()' | head -c -9; } >hiding/last-line
    while read -r file why; do
        mkdir "with-$file" && cp "hiding/$file" "with-$file" && made 'summary()' >"with-$file/healthy"
        report "with-$file"
        has "$file $status $out" "$file 2 no findings in what could be read;"
        has "$out" "$why"
        has "$err" "no verdict"
        report --fail-on never "with-$file"
        same "$file $status" "$file 0"
        report "with-$file" "$LOG"
        same "$file $status" "$file 1"
    done <<'END'
printed printed: it holds errors that cuwhy printed, but no record
indented indented: its records are spread over several lines
cut.gz cut.gz: its gzip data is cut short
narrow narrow: none of its records can be read
job.zst job.zst: it is compressed with zstd
job.zip job.zip: it is a zip archive
journal journal: journalctl left its long messages out
newer 1 record in a newer format
last-line last-line:2: it is cut short
END
    capture "$CUWHY" repro with-job.zst
    has "$status $err" "2 cuwhy: with-job.zst/job.zst: it is compressed with zstd"
    { made 'summary()' && made 'gemm()' | head -c -9; } >cut-trace
    report cut-trace
    has "$status $out" "0 no findings; "
}

@test "cut and damaged xz and bzip2 data keeps what came before" {
    made 'for at in range(3000): finding(at=at)' >log
    for packer in xz bzip2; do
        "$packer" -1 <log >whole
        head -c "$(($(stat -c %s whole) * 2 / 3))" whole >short
        { cat whole && tail -c +3 whole; } >damaged
        same "$(reported '.totals.errors | . > 500 and . < 2500' short) $(reported .totals.errors damaged)" "true 3000"
        report short damaged
        has "$out" "short: its $packer data is cut short"
        has "$out" "damaged: its $packer data is damaged"
    done
}

@test "xz and bzip2 data that unpacks without end is given up, and a storm of one failure is not" {
    calls "$FAILS"
    "$PYTHON" -c 'import bz2, lzma, sys
call, finding, _ = open(sys.argv[1], "rb")
time = call.split(b",")[2]
storm = b"".join((call + finding).replace(time, b"\"time\":%.6f" % (1.8e9 + i * 37e-6)) for i in range(1000))
for module in bz2, lzma:
    open("bomb." + module.__name__, "wb").write(module.compress(finding) + module.compress(b"\n" * 2**22) * 4000)
    open("storm." + module.__name__, "wb").write(module.compress(storm) * 20)' "$LOG"
    for kind in bz2 lzma; do
        report "bomb.$kind"
        has "$status $out" "1 1 error;"
        has "$out" "data unpacks to more than 2000 times its size"
        same "$(reported '[.totals.errors, .input.bad_files]' "storm.$kind")" "[20000,[]]"
    done
    xz --lzma2=dict=128MiB,mf=hc3 <"$LOG" >greedy
    report greedy
    has "$status $out" "needs more memory than xz -9 does"
}

@test "a Python without lzma says so, and reads the other logs" {
    xz <"$EARLY_LOG" >packed
    capture "$PYTHON" -c 'import sys
sys.modules["_lzma"] = None; sys.modules.pop("lzma", None); sys.path.insert(0, sys.argv[1])
from report.command import main
sys.exit(main("0", sys.argv[2:]))' "$BUILD/lib/cuwhy" packed "$EARLY_LOG"
    has "$status $out" "1 3 errors;"
    has "$out" "packed: its xz data cannot be read, as this python3 has no _lzma module"
}

@test "cut and damaged gzip data keeps what came before" {
    made 'for at in range(3000): finding(at=at)' | gzip >whole
    head -c "$(($(stat -c %s whole) / 2))" whole >short
    same "$(reported '.totals.errors | . > 1000 and . < 2000' short)" true
    cat whole "$EARLY_LOG" >damaged
    report short damaged
    has "$out" "short: its gzip data is cut short"
    has "$out" "damaged: its gzip data is damaged"
    same "$(reported .totals.errors damaged)" 3000
    "$PYTHON" -c 'import sys, zlib
packer = zlib.compressobj(wbits=31)
open("inside", "wb").write(packer.compress(sys.stdin.buffer.read()) + packer.flush(zlib.Z_SYNC_FLUSH) + b"\7")' \
        < <(made 'for at in range(1000): finding(at=at)')
    same "$(reported '[.totals.errors > 800, .input.bad_file_count]' inside)" "[true,1]"
}

@test "a bad line is counted and named, and the rest is read" {
    {
        made 'finding()'
        printf 'hello\n{"v":1,"type":"\xff"}\n[1]\n{"v":1,"type":"summary","time":1e999,"pid":1}\n'
        made 'gemm(flops=float("nan")); gemm(m="16"); gemm(pid=[1]); finding(severity="dire"); gemm(sampled=0)
trace(args=[1]); trace(status="0"); print("[" * 200000); finding(message="x" * 2**20); gemm(); finding()'
        made 'finding()' | head -c 50
    } >log
    same "$(bad_lines log)" "2 it is not JSON
3 it is not UTF-8
4 it is not an object
5 time is out of range
6 NaN is not JSON
7 m is not an integer
8 pid is not an integer
9 severity is not error, warning or note
10 sampled is out of range
11 args is not an object
12 status is not an integer
13 it is nested too deeply
14 it is longer than 1 MiB
17 it is cut short"
    same "$(reported '.totals | [.errors, .calls, .flops]' log)" "[2,1,8192]"
    report log
    has "$out" $'14 bad lines were passed over:\n  log:2: it is not JSON'
}

@test "no value in any field is fatal, in any format" {
    made 'def variants(value):
    for name, inner in value.items():
        for other in [None, True, -1, 0.5, 10**400, "\ud800", [[]], {"n": {}}] + (list(variants(inner)) if type(inner) is dict else []):
            yield {**value, name: other}
extra = dict(phase="p", sampled=2, flops=1, duration_ns=5, host="a", rank=1)
lines = [json.loads(line) | extra for line in open("'"$EARLY_LOG"'") if "cuMem" not in line]
lines += [json.loads(record(kind, tid=1, seq=1, fn="f", launch={"grid": [1]}, aborted=True)) for kind in ("recent", "flight")]
for line in lines:
    line.pop("backtrace", None); line.pop("device", None)
    for variant in variants(line): print(json.dumps(variant, separators=(",", ":")))' >log
    report --json=json --html=html --perfetto=trace log
    same "$status $err" "1 "
    same "$(jq '.input.bad_line_count > 500' json) $(jq '.traceEvents | length > 500' trace)" "true true"
}

@test "a call whose name is empty is shown like any other" {
    made 'gemm(fn="")' >log
    report --html=html log
    has "$status $err$out" "0 no findings"
    has "$out" "NN m=16 n=16 k=16"
}

@test "broken lines do not add up to a record" {
    local whole
    whole=$(made 'finding()')
    printf '%s\n' "${whole%%,\"pid\"*}" "\"pid\"${whole#*\"pid\"}" "$(made 'summary()')" >log
    same "$(reported '[.totals.errors, .input.bad_line_count]' log)" "[0,2]"
    tr -d '\n' <log | sed 's/"pid"/,&/' >mended
    same "$(reported '[.totals.errors, .input.bad_line_count]' mended)" "[1,0]"
}

@test "a record that is joined to a cut one is read, however often that line repeats" {
    made 'for at in range(3): print(record("call", at=at)[:40], end=""); finding(at=at)
for at in range(3): print(record("call", at=at, fn="f", status=0), end=""); finding(at=at)' >log
    same "$(reported '[.totals.errors, .totals.calls, (.input.bad_lines | map(.line))]' log)" "[6,3,[1,2,3]]"
}

@test "lines that are alike but for an address are not confused with ones that matter" {
    made 'for at in range(4):
    gemm(at=at, args={"A": hex(at)}, duration_ns=10**9 * at)
    gemm(at=at, phase=hex(at % 2), host=hex(at % 2)); trace(at=at, kernel={"name": hex(at % 2)})' >log
    head -n 1 log | sed 's/"duration_ns":0/&1/' >>log.1
    head -n 1 log | sed 's/"0x0"/"0x0/' >>log.1
    same "$(reported '[(.phases | map([.name, .calls])), (.shapes.kernels | map(.calls)), .totals.hosts, .shapes.by_count[0].host_seconds, .input.bad_line_count]' log log.1)" \
        '[[["0x0",2],["0x1",2]],[2,2],3,6,2]'
}

@test "unknown types and fields are passed over, and a newer version is said" {
    made 'finding(colour=[1]); print(record("weather")); finding(v=2)' >log
    report log
    has "$out" "1 error;"
    has "$out" "1 record in a newer format could not be read"
    has "$out" "passed over 1 record of an unknown type"
    lacks "$out" "bad line"
    made 'finding(v="2")' >>log
    report log
    has "$out" "1 bad line"
}

@test "a large log gives the same on one core, on several, and with every line parsed" {
    made 'for i in range(40000):
    gemm(m=8 + i % 7, at=i / 1000, pid=1 + i % 3, args={"A": hex(i)}, duration_ns=i)
    if i % 9000 == 0: finding(at=i / 1000); print("oops")
slot(record("flight")); recent(1)' >log
    local expected
    expected=$(reported . log)
    same "$(jq -c '[.totals.calls, (.input.bad_lines | map(.line))]' <<<"$expected")" "[40000,[3,9005,18007,27009,36011]]"
    same "$(taskset -c "$(taskset -pc $$ | grep -oE '[0-9]+$')" "$CUWHY" report --json log | jq -c .)" "$expected"
    same "$(reported . --perfetto=trace log)" "$expected"
    same "$(jq '.traceEvents | map(select(.ph == "X")) | length' trace)" 40000
}

@test "with nothing to read the status is 2" {
    mkdir none && : >empty && echo hello >prose
    for input in missing none empty prose; do
        report "$input"
        has "$input $status $err" "$input 2 cuwhy: "
    done
    has "$out" "prose: it holds no record"
}

@test "other programs' JSON beside a healthy log is named, and hides no error" {
    mkdir logs && made 'summary()' >logs/healthy
    echo '{"v":0,"level":30,"type":"http","pid":7,"msg":"listening"}' >logs/server.log
    echo '[{"rule":"no-unused","severity":"error"}]' >logs/lint.json
    report logs
    has "$status $out" "0 no findings"
    has "$out" server.log
    has "$out" lint.json
    echo '[{"rule":"handle.null","severity":"error"}]' >logs/lint.json
    report logs
    same "$status" 2
}
