"""The C functions that a generated file may need. Each uses only those before it."""

from __future__ import annotations

HELPERS = {
    "MUST": r"""
#define MUST(call)                                                    \
    do {                                                              \
        int failure = (call);                                         \
        if (failure) {                                                \
            fprintf(stderr, "%s failed with %d\n", #call, failure);   \
            exit(2);                                                  \
        }                                                             \
    } while (0)
""",
    "SET": r"""
#define SET(kind, descriptor, attribute, type, value) \
    MUST(cublasLt##kind##SetAttribute(descriptor, attribute, &(type){value}, sizeof(type)))
""",
    "on_host": r"""
static void *on_host(size_t bytes, size_t offset)
{
    char *start = calloc(bytes + 512, 1);
    MUST(start == NULL);
    return start + -(uintptr_t)start % 256 + offset;
}
""",
    "on_device": r"""
/* `offset` is the address modulo 256. Bytes of 0x3c are a finite number of every type. */
static void *on_device(size_t bytes, size_t offset)
{
    const size_t most_filled = 64 << 20;
    char *start;
    bytes += 256;
    if (cudaMalloc((void **)&start, bytes) != cudaSuccess) {
        printf("no room for %zu bytes: using fewer, as a refused call reads none\n", bytes);
        cudaGetLastError();
        MUST(cudaMalloc((void **)&start, bytes = 1 << 20));
    }
    MUST(cudaMemset(start, 0x3c, bytes < most_filled ? bytes : most_filled));
    return start + offset;
}
""",
    "batch_of": r"""
/* An array of pointers, each to a matrix of its own. */
static void *batch_of(size_t count, size_t bytes, size_t offset)
{
    char *first = on_device(count * bytes, 0), **members = on_host(count * sizeof first, 0);
    for (size_t i = 0; i < count; i++)
        members[i] = first + i * bytes;
    void *array = on_device(count * sizeof first, offset);
    MUST(cudaMemcpy(array, members, count * sizeof first, cudaMemcpyHostToDevice));
    return array;
}
""",
    "pivots": r"""
/* Each is 1, in `width` bytes. */
static void *pivots(size_t count, size_t width, size_t offset)
{
    char *ones = on_host(count * width, 0);
    for (size_t i = 0; i < count; i++)
        ones[i * width] = 1;
    void *array = on_device(count * width, offset);
    MUST(cudaMemcpy(array, ones, count * width, cudaMemcpyHostToDevice));
    return array;
}
""",
}


def needed_by(body: str) -> list[str]:
    found: list[str] = []
    for name, text in reversed(HELPERS.items()):
        if any(f"{name}(" in user for user in (body, *found)):
            found.insert(0, text.strip())
    return found
