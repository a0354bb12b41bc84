#!/usr/bin/env bats
# Which work is still a suspect when a fault surfaces.
# shellcheck source=tests/helpers.bash
source "$BATS_TEST_DIRNAME/../helpers.bash"

@test "recent calls keep their order as threads take turns, quickly or slowly" {
    for pause in 0 0.1; do
        fires fault.earlier "latest first: breaks, e, d, c, b, a" "import concurrent.futures as futures, time
kernels = [kernel(name=name) for name in 'abcde'] + [kernel('trap;', name='breaks')]
threads = [futures.ThreadPoolExecutor(1, initializer=raw, initargs=('cuCtxSetCurrent', context())) for _ in range(2)]
for f, turn in zip(kernels, [0, 1, 0, 1, 1, 0]):
    threads[turn].submit(lambda: [launch(f=f), $pause and time.sleep($pause)]).result()
wait()"
    done
}

@test "a wait clears the launches of its own stream only" {
    fires fault.earlier "latest first: breaks, unwaited" "cleared, unwaited, bad = kernel(name='cleared'), kernel(name='unwaited'), kernel('trap;', name='breaks')
one, other = made('cuStreamCreate', 1), made('cuStreamCreate', 1)
launch(f=cleared, stream=one); launch(f=unwaited, stream=other); must('cuStreamSynchronize', one); launch(f=bad, stream=one); wait()"
    lacks "$said" cleared
}

@test "a call's arguments are kept after the ring has wrapped" {
    fires pointer.host "cublasGemmStridedBatchedEx was called, and its C is a host pointer" "x, f, c = device(), kernel(), host([1] * 256)
for _ in range(25): launch(f=f); call('cublasSgemm_v2', A=x, B=x, C=x + 4096)
call('cublasGemmStridedBatchedEx', A=x, B=x, C=c); wait()"
}
