#!/usr/bin/env bats
# Each parser on both sides of its limits. An input far past one would take minutes without it.
# shellcheck source=tests/fuzz/helpers.bash
source "$BATS_TEST_DIRNAME/helpers.bash"

# repeated COUNT TEXT
repeated() { printf "%$1s" '' | sed "s/ /$2/g"; }

takes() {
    capture "$CUWHY" "$@" true
    same "$status $err" "0 "
}

# refuses TEXT OPTION...
refuses() {
    capture "$CUWHY" "${@:2}" true
    has "$status $err" "2 cuwhy: bad $2"
    has "$err" "$1"
}

# examined FILE...: the doctor's status and all that it says. It is given no driver to start.
examined() {
    CUDA_VISIBLE_DEVICES='' capture timeout 60 "$CUWHY" doctor --gpu sm_90 "$@"
    report="$status $(sed '1,/^$/d' out | cat - err | tr -s ' \n' ' ')"
}

# in_150_mb ARGUMENT...: no process of the command's may have had more.
in_150_mb() {
    capture "$PYTHON" -c 'import resource, subprocess, sys
status = subprocess.call(sys.argv[1:], timeout=60)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=open("peak", "w"))
exit(status)' "$CUWHY" "$@"
    (($(<peak) < 150000))
}

@test "limits: a value, a glob and a variable's name" {
    takes --log "/$(repeated 4094 a)"
    refuses "longer than 4095 characters" --log "/$(repeated 4095 a)"
    refuses "longer than 4095 characters" --mute "$(repeated 50000 '*,')"
    takes --log "%q{$(repeated 127 A)}"
    refuses "at most 127 characters" --log "%q{$(repeated 128 A)}"
    for option in --mute --trace-only; do
        takes "$option" "*,$(repeated 127 '*')"
        refuses "a glob is at most 127 characters" "$option" "*,$(repeated 127 '*')!"
        refuses "'*?*?" "$option" "$(repeated 60 '*?')!"
    done
    refuses "a size of at least 4K" --log-size 8589934592G
    refuses "from 0 to 1000" --log-keep 18446744073709551617
}

@test "limits: no part of an injection spec is cut to fit" {
    local spec=cublasSgemm:status=1
    takes --inject "$(repeated 127 '*'):status=$(repeated 61 0)13:if=n>$(repeated 62 0)1"
    refuses "a glob is at most 127" --inject "$(repeated 127 '*')!:status=1"
    refuses "a status is at most 63" --inject "cublasSgemm:status=$(repeated 62 0)13"
    refuses "a value is at most 63" --inject "$spec:if=n>$(repeated 63 0)1"
    refuses "name is at most 63" --inject "$spec:if=$(repeated 64 n)>1"
    takes --inject "$spec$(repeated 4 ':if=n>1')"
    refuses "at most 4 conditions" --inject "$spec$(repeated 5 ':if=n>1')"
    takes --inject "$spec$(repeated 15 ";$spec")"
    refuses "at most 16 specs" --inject "$spec$(repeated 16 ";$spec")"
    takes --inject "$(printf %511s "$spec")"
    refuses "a spec is at most 511" --inject "$(printf %512s "$spec")"
}

@test "limits: a variable that is too long is ignored, and so is a rank that is too large" {
    RANK=99999999999999999999 PMI_RANK=3 CUWHY_INJECT="*:status=1$(repeated 100000 ' ')" \
        cuwhy "$PROGRAMS/sgemm_linked"
    has "$said" "longer than 4095 characters"
    same "$(log '.[0] | [.rank, .injected]')" "[3,false]"
}

@test "limits: a fatbin's entries, architectures and sizes" {
    crafted 'for count in (4096, 4097): write(f"entries{count}", fatbin(entry() * count))
for count in (48, 49): write(f"gpus{count}", fatbin(b"".join(entry(90 + it) for it in range(count))))
write("wraps", fatbin(entry(65536 + 90))); write("huge", fatbin(entry(), 2**63 - 1))'
    examined entries4096 gpus48
    same "${report:0:2}$err" "0 "
    examined entries4097 gpus49 wraps huge
    same "$(grep -c 'more than 4096 entries or 48 architectures' err)" 4
}

@test "limits: bytes that many headers point to are not read for each" {
    not_under "address thread" "each search of the file is checked to the file's end"
    crafted 'size, count = 4 << 20, 60000
write("sections", elf(bytes(size), sections=[section(BODY, size)] * count))
write("names", elf(b"a" * size + b"\0", sections=[section(BODY, size + 1)] + [section(0, 0)] * count))
write("segments", elf(bytes(size), [segment(BODY, size)] * count))
cubin = lambda left: entry(kind=CUBIN, payload=header(EM_CUDA, sections_at=144 * left, sections=65535))
write("cubins", b"".join(fatbin(cubin(count * 4 - it)) for it in range(count * 4)) + bytes(2 * size))
starts = fatbin(entry(payload=fatbin(b"", 2**40)) * count, 2**40)
write("starts", elf(starts, [segment(BODY, len(starts))]))'
    examined sections names segments starts cubins
    same "$(grep -c 'overlap, and add up to more than 4 times its size' err)" 3
    has "$report" "starts: damaged: more than 1024 of its fatbins cannot be read"
    has "$report" "in 240000 fatbins"
}

@test "limits: a dynamic section" {
    crafted 'write("entries", library(["a"] * 16382)); write("more", library(["a"] * 16383))
write("path", library(rpath="a" * 65536)); write("longer", library(rpath="a" * 65537))'
    examined entries path more longer
    same "$err" "cuwhy: more: its dynamic section has more than 16384 entries
cuwhy: longer: a name or search path in its dynamic section is longer than 64 KiB"
}

@test "limits: libraries that need each other, and too many of them" {
    # shellcheck disable=SC2016
    crafted 'write("a.so", library(["b.so", "a.so", "./a.so"], "$ORIGIN"))
write("b.so", library(["a.so", "$ORIGIN/./b.so", "gone.so"]))
names = [f"lib{it}.none" for it in range(1025)]
write("many", library(names[1:])); write("more", library(names))
write("folders", library(names, ":".join("x" * 30000)))'
    examined a.so
    same "$report" "0 a.so device code none warning gone.so is not found; b.so needs it "
    examined many
    same "$(grep -c 'is not found' out) $(grep -c 'stopped at' out)" "1024 0"
    examined more folders
    has "$report" "what more needs stopped at its limit of 1024 libraries or 100000 steps"
    has "$report" "lib2.none is not found; folders needs it warning the search for what folders"
}

@test "limits: the nesting of a record" {
    calls "$FAILS"
    local depth
    for depth in 31 32 980 100000; do
        "$PYTHON" -c 'import sys
nest = "[" * int(sys.argv[1]) + "]" * int(sys.argv[1])
print(input()[:-1] + f",\"text\":\"{chr(91) * 99}\",\"groups\":{nest}}}")' "$depth" <"$LOG"
    done >deep
    same "$(reported '.input.bad_lines | map([.line, .reason]) | transpose | map(unique)' deep)" \
        '[[2,3,4],["it is nested too deeply"]]'
    capture "$CUWHY" repro --list deep
    same "$status $err" "0 cuwhy: lines that could not be read: 3; cuwhy report names them"
}

@test "limits: a line that is larger than the memory that is used" {
    in_150_mb report - < <(head -c 200M /dev/zero | tr '\0' x && echo && made 'finding()')
    has "$status $out" "1 1 error;"
    has "$out" "-:1: it is longer than 1 MiB"
}

@test "limits: gzip data that unpacks without end" {
    "$PYTHON" -c 'import gzip, sys
for name, piece in dict(zeros=b"\0", blank=b"\n").items():
    start = gzip.compress(open(sys.argv[1], "rb").read())
    open(name, "wb").write(start + gzip.compress(piece * 2**20) * 4000)' "$EARLY_LOG"
    for bomb in zeros blank; do
        in_150_mb report --json "$bomb"
        has "$err" "$bomb: its gzip data unpacks to more than 200 times its size; what came before"
    done
    in_150_mb repro --list - <zeros
    has "$status $err" "0 cuwhy: -: its gzip data unpacks"
}

@test "limits: a gzipped log that repeats itself is read whole" {
    made 'for at in range(1000): gemm(at=at / 1000, note="x" * 500)' | gzip -9 >part
    for _ in {1..60}; do cat part; done >log
    same "$(reported '[.totals.calls, .input.bad_files]' log)" "[60000,[]]"
}

@test "limits: folders inside folders" {
    mkdir -p "$(repeated 1500 'd\/')"
    made 'finding()' | tee "$(repeated 101 'd\/')log" >"$(repeated 102 'd\/')log"
    same "$(reported '[.totals.errors, .input.bad_files[].reason]' d)" \
        '[1,"folders more than 100 deep are skipped"]'
}

@test "limits: repro keeps a bounded part of many large failures" {
    in_150_mb repro --list - < <(made 'for tid in range(12):
    trace(status=7, injected=False, tid=tid, args={"m": tid}, groups=["x" * 96] * 5000)')
    has "$status $err" "0 cuwhy: failures past the first 1000 or 4 MiB of a severity: 3"
}

@test "repro keeps a failure whose finding is damaged" {
    calls "$FAILS"
    jq -c 'if .type == "finding" then .severity = 1 else . end' "$LOG" >damaged
    capture "$CUWHY" repro --list damaged
    has "$status $out" "cublasSgemm_v2 = 7"
}
