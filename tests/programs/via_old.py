"""Makes gpu.py's cuBLAS calls go through ./old.so, which is built from old_cublas_user.c."""

import ctypes
import os

import gpu


class Old:
    def __init__(self):
        self.library = ctypes.CDLL(os.environ.get("OLD", "./old.so"))

    def __getattr__(self, name):
        return getattr(self.library, f"via_{name}")


_old, _others = Old(), gpu.library
gpu.library = lambda name: _old if name == "cublas" else _others(name)


def set_mode(name, value):
    gpu.must(f"cublasSet{name}", gpu.handle("cublas"), value)
