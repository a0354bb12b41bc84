"""Device memory, and launches of the helper kernels."""

import ctypes as C
import functools
import random

import gpu
from gpu import context, made, must
from number_formats import (
    SIZES,
)

UNTOUCHED = 0xA5
rng = random.Random(1)


def expect(got, wanted, what=""):
    assert got == wanted, f"{what}: got {got}, expected {wanted}"


def upload(data):
    context()
    address = made("cuMemAlloc_v2", len(data))
    must("cuMemcpyHtoD_v2", address, bytes(data), len(data))
    return address


def download(address, size):
    data = C.create_string_buffer(size)
    must("cuMemcpyDtoH_v2", data, address, size)
    return data.raw


def put(words, size):
    return upload(b"".join((word % 256**size).to_bytes(size, "little") for word in words))


def get(address, count, size):
    data = download(address, count * size)
    return [int.from_bytes(data[i : i + size], "little") for i in range(0, len(data), size)]


def blank(size):
    return upload([UNTOUCHED] * size)


@functools.cache
def helper(name):
    context()
    files = sorted((gpu.API.parent / "repair" / "kernels").glob("*.ptx"))
    module = made("cuModuleLoadData", b"".join(file.read_bytes() for file in files))
    return made("cuModuleGetFunction", module, name.encode())


def start(function, *words, grid=(1, 1, 1), block=(1, 1, 1), stream=0):
    values = [C.c_int64(word) for word in words]
    pointers = (C.c_void_p * len(values))(*map(C.addressof, values))
    must("cuLaunchKernel", function, *grid, *block, 0, stream, pointers, 0)


def side(address, kind, steps=(1, 0, 0), array=0):
    """The steps of a row, a column and a member are in elements."""
    return address, array, *(step * SIZES[kind] for step in steps), kind, SIZES[kind]


def move(to, source, shape, within=None, diagonal=1 << 40, keep=0, fill=0, sign=1, factor=0, **how):
    how = {"grid": (-(-shape[0] // 32), 1, 1), "block": (32, 1, 1)} | how
    options = (*(within or shape[:2]), diagonal, keep, fill, sign, factor)
    start(helper("cuwhy_move"), *to, *source, *shape, *options, **how)
