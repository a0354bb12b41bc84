"""The sizes and types of successful calls: their FLOPs and their alignment."""

from __future__ import annotations

import functools
import re
from typing import NamedTuple

from . import fields
from .fields import Record

SIZES = ("m", "n", "k", "lda", "ldb", "ldc", "batch", "batchCount", "batchSize")
ENUMS = ("transa", "transb", "type", "Atype", "Btype", "Ctype", "computeType")
SHAPE_FIELDS = SIZES + ENUMS
ZEROS = (0,) * len(SIZES)

MOST_FLOPS = 1e80

LETTER_TYPES = {"H": "f16", "S": "f32", "D": "f64", "C": "c32", "Z": "c64"}
TYPE_NAMES = {
    "CUDA_R_16F": "f16",
    "CUDA_R_16BF": "bf16",
    "CUDA_R_32F": "f32",
    "CUDA_R_64F": "f64",
    "CUDA_R_8I": "int8",
    "CUDA_R_32I": "int32",
    "CUDA_R_8F_E4M3": "e4m3",
    "CUDA_R_8F_UE4M3": "e4m3",
    "CUDA_R_8F_E5M2": "e5m2",
    "CUDA_C_32F": "c32",
    "CUDA_C_64F": "c64",
}
# The types that tensor cores take, and how many of each make 16 bytes.
STEPS = {"f16": 8, "bf16": 8, "tf32": 4, "int8": 16, "e4m3": 16, "e5m2": 16}
OPERATIONS = {"CUBLAS_OP_N": "N", "CUBLAS_OP_T": "T", "CUBLAS_OP_C": "C"}


class Shape(NamedTuple):
    """Zero and the empty string stand for what the call does not have."""

    fn: str
    kernel: str = ""
    m: int = 0
    n: int = 0
    k: int = 0
    lda: int = 0
    ldb: int = 0
    ldc: int = 0
    batch: int = 0
    transa: str = ""
    transb: str = ""
    type: str = ""
    b_type: str = ""
    c_type: str = ""
    tensor_cores: bool = False


@functools.lru_cache(maxsize=4096)
def _function(name: str) -> tuple[bool, str]:
    """Whether it is a GEMM, and the type that its name gives."""
    letter = re.match(r"(?:cublas(?:Xt)?|cusolverDn)([HSDCZ])(?!et|reate|estroy)[a-z]", name)
    is_gemm = name == "cublasLtMatmul" or "gemm" in name.lower()
    return is_gemm, LETTER_TYPES[letter[1]] if letter else ""


class Operands(NamedTuple):
    transa: str
    transb: str
    type: str
    b_type: str
    c_type: str
    tensor_cores: bool


def _decode_operands(name: str, values: Record) -> Operands:
    is_gemm, named_type = _function(name)
    # An enum with no name is logged as its number.
    transa, transb, only, a, b, c, compute = [
        str(fields.integer(values, it))
        if type(values.get(it)) is int
        else fields.text(values, it, 40)
        for it in ENUMS
    ]
    a, b, c = [TYPE_NAMES.get(each, each) or named_type for each in (a or only, b or only, c)]
    if a == "f32" and "_FAST_" in compute:
        a = b = "tf32"
    transa, transb = OPERATIONS.get(transa, transa.upper()), OPERATIONS.get(transb, transb.upper())
    tensor_cores = is_gemm and a in STEPS and "PEDANTIC" not in compute
    return Operands(transa, transb, a, b, c, tensor_cores)


_known_operands: dict[tuple[object, ...], Operands] = {}


def _operands(name: str, values: Record) -> Operands:
    key = name, *map(values.get, ENUMS)
    try:
        return _known_operands[key]
    except (KeyError, TypeError):
        operands = _decode_operands(name, values)
    if len(_known_operands) < 1024 and len(repr(key)) < 512:
        _known_operands[key] = operands
    return operands


def _sizes(values: Record, is_gemm: bool) -> list[int]:
    sizes = list(map(values.get, SIZES, ZEROS))
    if set(map(type, sizes)) == {int} and min(sizes) >= 0 and max(sizes) <= fields.LARGEST_INTEGER:
        return sizes
    # Outside GEMMs, k may be the name of a pointer.
    return [
        fields.integer(values, name) or 0 if is_gemm or type(size) is int else 0
        for name, size in zip(SIZES, sizes)
    ]


def shape_of(record: Record) -> Shape | None:
    fields.require(record, "fn")
    name, kernel = fields.text(record, "fn", 80), fields.kernel_of(record)
    arguments = fields.part(record, "args")
    values = fields.part(record, "shape") or arguments
    if kernel:
        return Shape(name, kernel)
    if "n" not in values or "_bufferSize" in name:
        return None
    sizes = _sizes(values, _function(name)[0])
    return Shape._make((name, "", *sizes[:6], max(sizes[6:]), *_operands(name, values)))


def flops_of(record: Record, shape: Shape | None) -> float:
    given = fields.number(record, "flops", MOST_FLOPS)
    if given is not None:
        return given
    if not shape or not _function(shape.fn)[0] or min(shape.m, shape.n, shape.k) <= 0:
        return 0.0
    per_product = 8.0 if shape.type.startswith(("c32", "c64", "CUDA_C_")) else 2.0
    batches = shape.batch if "Batched" in shape.fn else shape.batch or 1
    return per_product * shape.m * shape.n * shape.k * batches


def _transposed(operation: str, plain_rows: int, transposed_rows: int, ld: int) -> bool:
    if operation:
        return operation != "N"
    # cublasLtMatmul's record has no transposes: its rows are the larger size that fits.
    return transposed_rows <= ld and not transposed_rows <= plain_rows <= ld


def _conditions(shape: Shape) -> list[tuple[str, int, str, int, int]]:
    """cuBLAS's, for each matrix: its stored rows and leading dimension, and their step."""
    _, _, m, n, k, lda, ldb, ldc, _, transa, transb, a, b, c, tensor_cores = shape
    if not tensor_cores or min(m, n, k) <= 0:
        return []
    a_step = STEPS[a]
    b_step = STEPS.get(b, a_step)
    c_step = STEPS.get(c or (a if a_step == STEPS["f16"] else ""), STEPS["tf32"])
    return [
        ("k", k, "lda", lda, a_step)
        if _transposed(transa, m, k, lda)
        else ("m", m, "lda", lda, a_step),
        ("n", n, "ldb", ldb, b_step)
        if _transposed(transb, k, n, ldb)
        else ("k", k, "ldb", ldb, b_step),
        ("m", m, "ldc", ldc, c_step),
    ]


def is_misaligned(shape: Shape) -> bool:
    return any(rows % step or ld % step for _, rows, _, ld, step in _conditions(shape))


def padding(shape: Shape) -> dict[str, int]:
    """The sizes that are misaligned for tensor cores, and the padded value of each."""
    padded: dict[str, int] = {}
    for rows_name, rows, ld_name, ld, step in _conditions(shape):
        padded[rows_name] = -(-padded.get(rows_name, rows) // step) * step
        if ld:
            padded[ld_name] = -(-max(ld, padded[rows_name]) // step) * step
    return {it: padded[it] for it in SIZES if it in padded and padded[it] != getattr(shape, it)}
