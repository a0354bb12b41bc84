"""through_driver.py PTX: launches rescued.cu's kernels by the driver, and prints the outcomes."""

import ctypes as C
import struct
import sys
from pathlib import Path

driver = C.CDLL("libcuda.so.1")
context, module, event, memory = (C.c_void_p() for _ in range(4))
driver.cuInit(0)
driver.cuDevicePrimaryCtxRetain(C.byref(context), 0)
driver.cuCtxSetCurrent(context)
driver.cuEventCreate(C.byref(event), 2)
driver.cuMemAlloc_v2(C.byref(memory), C.c_size_t(8192))
image = C.create_string_buffer(Path(sys.argv[1]).read_bytes())
driver.cuModuleLoadData(C.byref(module), image)
C.memset(image, 0, len(image))

packed = C.create_string_buffer(struct.pack("Qbd5I4x", memory.value, 3, 0.5, 10, 20, 30, 40, 50))
size = C.c_size_t(len(packed) - 1)
extra = (C.c_void_p * 5)(1, C.addressof(packed), 2, C.addressof(size), 0)
listed = (C.c_void_p * 2)(C.addressof(packed), C.addressof(packed) + 8)


def launch(label, attribute, parameters, extra=None, name=b"block_of_three_dimensions", size=None):
    kernel, got = C.c_void_p(), (C.c_uint * 2048)()
    blocks, threads = size or (1, 2048)
    attributes = C.create_string_buffer(struct.pack("QQ56x", *attribute))
    config = struct.pack("7IPPI4x", blocks, 1, 1, threads, 1, 1, 0, 0, C.addressof(attributes), 1)
    driver.cuModuleGetFunction(C.byref(kernel), module, name)
    driver.cuMemsetD8_v2(memory, 0, C.c_size_t(8192))
    status = driver.cuLaunchKernelEx(config, kernel, parameters, extra)
    driver.cuMemcpyDtoH_v2(got, memory, C.c_size_t(8192))
    print(label, status, list(got) == [i + 10 * (i % 5 + 1) for i in range(2048)])


IGNORE, COOPERATIVE, PRIORITY, COMPLETION_EVENT = 0, 2, 8, 12
launch("packed", (IGNORE, 0), None, extra)
launch("priority", (PRIORITY, 0), listed)
launch("no-parameters", (IGNORE, 0), None)
launch("event", (COMPLETION_EVENT, event.value), listed, name=b"block_with_calls")
launch("too-large", (COOPERATIVE, 1), listed, name=b"phases_in_a_loop", size=(1 << 22, 128))
