#!/usr/bin/env bats
# What is traced, and what a traced call's record holds.
# shellcheck source=tests/telemetry.bash
source "$BATS_TEST_DIRNAME/../telemetry.bash"

names() { log 'all_of("call") | map(.fn) | join(" ")'; }
launches() { log '.[] | select(.launch) | [.kernel.name, .launch.grid, .launch.block, .launch.shared_bytes, .launch.cooperative]'; }
flops() { log 'map(select(.flops) | "\(.fn) \(.flops)")[]'; }

MIXED='call("cublasSgemm_v2"); call("cublasSetStream_v2", streamId=0); call("cublasSaxpy_v2"); launch()'

@test "--trace-only turns tracing on, and its last glob that matches decides" {
    calls --trace-only 'cublas*,!cublasSet*' "$MIXED"
    same "$(names)" "cublasCreate_v2 cublasSgemm_v2 cublasSaxpy_v2"
    calls --trace-only '!cublasSet*,cublasS*' "$MIXED"
    same "$(names)" "cublasSgemm_v2 cublasSetStream_v2 cublasSaxpy_v2"
    calls --trace-only cublasSgemm --trace-only 'cuLaunch*' "$MIXED"
    same "$(names)" "cublasSgemm_v2 cuLaunchKernel"
    CUWHY_TRACE_ONLY='!cu[A-Z]*' calls "$MIXED"
    same "$(names)" "cublasCreate_v2 cublasSgemm_v2 cublasSetStream_v2 cublasSaxpy_v2"
}

@test "a filter hides no failure, and changes no count" {
    cuwhy --trace-only 'cuLaunch*' --metrics job.prom "$JOB" pass=5 fail=2
    same "$(records '[numbers, last.calls, last.failed]' "$LOG") $(metric calls)" "[[6,7],7,2] 7"
    has "$said" "error[handle.null]"
}

@test "a filter applies to a trace on stderr too" {
    capture "$CUWHY" --trace-only cublasSaxpy "$PYTHON" -c "from gpu import *; $MIXED"
    same "$(grep -o 'trace: [A-Za-z_0-9]*' <<<"$err")" "trace: cublasSaxpy_v2"
}

@test "--trace-sample takes about one call in N, in no rhythm, and every failure" {
    cuwhy --trace-sample 10 --metrics job.prom "$JOB" mix=20000
    local traced='all_of("call") | map(select(.status == 0))'
    # Seven standard deviations.
    same "$(records "$traced | [length > 1700, length < 2300, (map(.sampled) | unique), (numbers | map(. % 10) | unique | length)]" "$LOG")" \
        "[true,true,[10],10]"
    same "$(log 'all_of("call") | map(select(.status != 0).sampled) | [length, unique]')" "[40,[null]]"
    same "$(log 'last | [.calls, .dropped]') $(metric calls)" "[20000,0] 20000"
}

@test "--trace-sample 1 takes every call" {
    cuwhy --trace-sample 1 "$JOB" pass=50
    same "$(records '[(numbers | span), (map(.sampled // 1) | unique)]' "$LOG")" '["1..50",[1]]'
}

@test "a bad value exits 2, names its option and runs nothing" {
    for bad in trace-sample={0,-1,x,1.5,1K,,99999999999999999999} trace-only={nosuch,'cublas*,','!',} \
        log-size={0,100,-1,1T,1.5M,M,99999999999999999999G} log-keep={-1,x,1001} {metrics,flight}={%z,%q,}; do
        capture "$CUWHY" "--$bad" touch ran
        same "$bad $status $(grep -c -e "--${bad%%=*}" <<<"$err")" "$bad 2 1"
    done
    [[ ! -e ran ]]
}

@test "a bad variable is ignored with one warning, however many threads and children there are" {
    for bad in CUWHY_{TRACE_SAMPLE=0,TRACE_ONLY=nosuch,LOG_SIZE=1T,LOG_KEEP=-1,METRICS=%z,FLIGHT=%z}; do
        rm -f "$LOG"
        capture env LD_PRELOAD="$LIBCUWHY" CUWHY_LOG="$LOG" "$bad" "$JOB" threads=4 pass=5 fork pass=1 fail=1
        same "$bad $status $(grep -c "ignoring $bad" <<<"$err") $(names)" "$bad 0 1 cublasSgemm_v2 cublasSgemm_v2"
    done
    same "$(echo *)" "err log.jsonl out"
}

# Of each thread: its calls' numbers, and whether each failed call is followed by its finding.
# shellcheck disable=SC2016
BY_THREAD='map(select(.tid)) | group_by(.tid) | map([(numbers | span),
    (. as $all | [range(length) | select($all[.].status == 1) | $all[. + 1].call.args.m == $all[.].args.m] | [length, all])])'

@test "a long trace from many threads has each call once, in its thread's order" {
    cuwhy --trace "$JOB" threads=12 mix=4000
    same "$status $(records "[($BY_THREAD | length, unique), (last | .calls, .dropped)]" "$LOG")" '0 [12,[["1..4000",[8,true]]],48000,0]'
}

@test "threads that come and go keep their own calls" {
    cuwhy --trace "$JOB" threads=3 pass=700 threads=3 pass=700 threads=3 pass=700 threads=3 pass=700
    same "$(records "$BY_THREAD | [length, unique]" "$LOG")" '[12,[["1..700",[0,true]]]]'
}

@test "a fork neither loses nor repeats what was buffered" {
    cuwhy --trace "$JOB" pass=1500 fork mix=3000 fork pass=1500
    same "$(records 'group_by(.pid) | map([(numbers | span), last.calls]) | sort' "$LOG")" \
        '[["1..6000",6000],["1501..6000",4500],["4501..6000",1500],["4501..6000",1500]]'
}

@test "the first 1000 calls, and all before a failure, survive a kill; an abort loses none" {
    cuwhy --trace "$JOB" pass=1000 kill
    same "$status $(records 'numbers | span' "$LOG")" "137 1..1000"
    cuwhy --trace "$JOB" pass=3000 fail=1 kill
    same "$status $(records 'numbers | span' "$LOG")" "137 1..3001"
    cuwhy --trace "$JOB" pass=3000 abort
    same "$status $(records '[(numbers | span), last.aborted]' "$LOG")" '134 ["1..3000",true]'
}

@test "a buffered trace is written while the program is idle, also after its thread has ended" {
    start_job --log "$LOG" --trace "$JOB" threads=1 pass=1100 await=more pass=10 await=resume
    eventually gives 1100 log length
    touch more
    eventually gives 1110 log length
}

@test "a traced call has the time of day and a duration" {
    local before=$EPOCHSECONDS
    cuwhy --trace "$JOB" pass=2000
    same "$(log "all_of(\"call\") | map(.time >= $before and .time <= $EPOCHSECONDS + 1 and .duration_ns >= 0) | unique")" "[true]"
    same "$(log 'map(.duration_ns) | add > 0')" true
}

@test "a call that waited in the ring, early or late in a run, has the time at which it was made" {
    calls --trace-only cublasLtGetVersion '
import ctypes, time
ask = ctypes.CDLL("libcublasLt.so.13").cublasLtGetVersion
for _ in range(1000):
    ask()
for _ in range(12):
    time.sleep(0.11)
    before = time.time(); ask(); print([before, time.time()])'
    local off='[(all_of("call") | .[-12:]), ['"${out//$'\n'/,}"']] | transpose |
        map(.[0].time - .[0].duration_ns / 1e9 > .[1][0] - 2e-4 and .[0].time < .[1][1] + 2e-4)'
    same "$(log "$off | [length, unique]")" "[12,[true]]"
}

@test "each form of launch is traced with its kernel and configuration, the first time and later" {
    cuwhy --trace "$PROGRAMS/steady" 1
    local round='["step<1>",[1,2,3],[4,5,6],10,false]
["step<2>",[2,70,1],[32,2,1],20,false]
["step<3>",[3,1,1],[96,1,1],30,true]
["step<4>",[4,2,1],[128,1,1],40,true]
["direct",[5,6,7],[8,4,2],50,false]'
    same "$status $(launches)" "0 $round"$'\n'"$round"
    same "$(log 'map(select(.launch))[0].kernel.symbol')" _Z4stepILi1EEvi
}

@test "the driver's cooperative and configured launches are traced" {
    calls --trace 'launch((2, 3, 4), (8, 2, 2), 64, cooperative=True); launch_in_clusters(6, 2)'
    same "$(launches)" $'["work",[2,3,4],[8,2,2],64,true]\n["work",[6,1,1],[32,1,1],0,false]'
}

@test "a kernel's handle that is reused after a reload gets the new name" {
    calls --trace 'context(); handles = set()
for i in range(20):
    module = made("cuModuleLoadData", ptx(name=f"k{i}")); f = made("cuModuleGetFunction", module, b"k%d" % i)
    handles.add(f); launch(f=f); launch(f=f); wait(); must("cuModuleUnload", module)
print(len(handles))'
    ((out < 20)) || skip "this driver reused no handle"
    same "$(log 'map(select(.launch).kernel.name) == [range(20) | ("k\(.)", "k\(.)")]')" true
}

@test "a captured launch says so" {
    calls --trace 'f = kernel(); s = capture(1); launch(f=f, stream=s); must("cuStreamEndCapture", s, host([0])); launch(f=f)'
    same "$(log 'map(select(.launch).captured)')" "[true,null]"
}

@test "cublasLtMatmul has its shape and FLOPs, transposed or not" {
    calls --trace-only cublasLtMatmul 'matmul(m=16, n=32, k=64, algo=0)
matmul(m=16, n=32, k=64, transa=N, algo=0, Adesc=(F32, 16, 64, 24), Bdesc=(F32, 64, 32, 72), Cdesc=(F32, 16, 32, 40), Ddesc=(F32, 16, 32, 40))
d = descriptors(m=32, n=16, k=32, a=F16, d=F16)
for name in "ABCD":
    must("cublasLtMatrixLayoutSetAttribute", d[name + "desc"], 5, host([3], "i"), 4)
    must("cublasLtMatrixLayoutSetAttribute", d[name + "desc"], 6, host([1024], "q"), 8)
call("cublasLtMatmul", algo=0, **d)'
    same "$(log 'all_of("call")[] | [(.shape | .m, .n, .k, .batch, .type, .lda, .ldb, .ldc), .flops]')" \
        '[16,32,64,1,"CUDA_R_32F",64,64,16,65536]
[16,32,64,1,"CUDA_R_32F",24,72,40,65536]
[32,16,32,3,"CUDA_R_16F",32,32,32,98304]'
}

@test "FLOPs are the leading terms of each routine, and the metrics agree" {
    calls --trace --metrics job.prom 'size = dict(m=2, n=3); product = dict(size, k=4)
for name in ("Sgemm_v2", "Zgemm_v2", "Sgemm_v2_64"): call("cublas" + name, **product)
call("cublasSgemmBatched", batchCount=2, **product)
call("cublasSgemmStridedBatched", batchCount=5, strideC=64, **product)
gemm_ex(**product); gemm_ex(a=4, c=4, **product)
for name in ("Sgemv_v2", "Sger_v2", "Cgerc_v2"): call("cublas" + name, **size)
for name in ("Ssymm_v2", "Strsm_v2", "Strmm_v2"): [call("cublas" + name, side=side, **size) for side in (0, 1)]
for name in ("Ssyrk_v2", "Ssyr2k_v2"): call("cublas" + name, n=3, k=4)
eye = lambda: device(diagonal())
call("cusolverDnSpotrf", n=6, A=eye()); call("cusolverDnSpotrs", n=6, nrhs=2, A=eye())
call("cusolverDnSgetrf", m=9, n=6, A=eye()); call("cusolverDnSgeqrf", m=9, n=6, A=eye())
call("cusolverDnSgetrs", n=6, nrhs=2, A=eye(), devIpiv=device(range(1, 7), "i"))
call("cusolverDnSpotrf_bufferSize"); call("cublasSaxpy_v2"); call("cublasSgemm_v2", k=0); grouped(); call("cublasSgemm_v2", lda=1)'
    same "$(flops | xargs)" "$(xargs <<<'cublasSgemm_v2 48 cublasZgemm_v2 192 cublasSgemm_v2_64 48
        cublasSgemmBatched 96 cublasSgemmStridedBatched 240 cublasGemmEx 48 cublasGemmEx 192
        cublasSgemv_v2 12 cublasSger_v2 12 cublasCgerc_v2 48
        cublasSsymm_v2 24 cublasSsymm_v2 36 cublasStrsm_v2 12 cublasStrsm_v2 18 cublasStrmm_v2 12 cublasStrmm_v2 18
        cublasSsyrk_v2 36 cublasSsyr2k_v2 72
        cusolverDnSpotrf 72 cusolverDnSpotrs 144 cusolverDnSgetrf 252 cusolverDnSgeqrf 504 cusolverDnSgetrs 144')"
    same "$(metric flops)" "$(log 'map(.flops) | add')"
}

@test "a buffered call keeps the phase in which it was made" {
    cuwhy --trace "$JOB" pass=1500 phase=train pass=500 fail=1 phase=test pass=500 phase= pass=5 phase=end
    same "$(records 'all_of("call") | group_by(.phase) | map([.[0].phase, length, (numbers | first, last)])' "$LOG")" \
        '[[null,1505,1,2506],["test",500,2002,2501],["train",501,1501,2001]]'
    same "$(log '[all_of("finding")[].phase, last.phase]')" '["train","end"]'
}
