"""small_cholesky.py cuda|cpu: a worker whose step factorizes one 16 x 16 matrix."""

import sys
import time

import torch

DEVICE = sys.argv[1]
matrix = torch.eye(16, device=DEVICE)

for line in sys.stdin:
    start = time.perf_counter()
    for _ in range(int(line)):
        torch.linalg.cholesky_ex(matrix)
    if DEVICE == "cuda":
        torch.cuda.synchronize()
    print(f"took {time.perf_counter() - start:.9f}", flush=True)
