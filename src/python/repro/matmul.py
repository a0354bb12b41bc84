"""What a cuBLASLt call has beyond a GEMM's arguments: descriptors and an algorithm."""

from __future__ import annotations

from typing import Dict, Tuple

from .. import fields
from ..fields import BadRecord, Record
from . import source, table
from .arguments import WIDEST_ELEMENT, Arguments, Buffer, precision, type_bytes
from .source import NotReproducible

Attributes = Dict[str, Tuple[int, int]]  # bytes and value, by name without the prefix

KINDS = {
    "MatmulDesc": ("CUBLASLT_MATMUL_DESC_", "cublasLtMatmulDescAttributes_t"),
    "MatrixLayout": ("CUBLASLT_MATRIX_LAYOUT_", "cublasLtMatrixLayoutAttribute_t"),
    "MatmulPreference": ("CUBLASLT_MATMUL_PREF_", "cublasLtMatmulPreferenceAttributes_t"),
}
CREATED_WITH = {
    "MatmulDesc": ("COMPUTE_TYPE", "SCALE_TYPE"),
    "MatrixLayout": ("TYPE", "ROWS", "COLS", "LD"),
    "MatmulPreference": (),
}
COLUMN_MAJOR, ROW_MAJOR = 0, 1
TILE = 128  # no tiled order or block of scales is larger
RESULT_BYTES = 256  # room for a cublasLtMatmulHeuristicResult_t
DATA_TYPE, COMPUTE_TYPE = "cudaDataType_t", "cublasComputeType_t"


def _kind(name: str) -> str | None:
    if name.endswith("desc"):
        return "MatrixLayout"
    return "MatmulDesc" if name.endswith("Desc") else {"preference": "MatmulPreference"}.get(name)


def _logged(kind: str, logged: Record) -> Attributes:
    prefix, enumeration = KINDS[kind]
    found: Attributes = {}
    if set(logged) - set(table.enums()[enumeration]):
        raise BadRecord("a descriptor has an attribute that this cuwhy does not know")
    for name in filter(logged.__contains__, table.enums()[enumeration]):
        entry = fields.part(logged, name)
        size, value = fields.count(entry, "bytes"), entry.get("value")
        if size not in (1, 2, 4, 8):
            raise BadRecord("an attribute has an impossible size")
        number = source.address(value) if name.endswith("_POINTER") else source.integer(value)
        found[name[len(prefix) :]] = size, number
    if set(CREATED_WITH[kind]) - set(found):
        raise BadRecord("a descriptor lacks its types or sizes")
    return found


def _guessed(arguments: Arguments, name: str, kind: str) -> Attributes:
    """An older log has only the operands' shapes."""
    operands = arguments.operands()
    if not set("abcd") <= set(operands):
        raise NotReproducible("the log does not hold its descriptors")
    arguments.out.assume(
        "the matrices are column-major, with no batch, epilogue, scales or preferences; the "
        "compute type follows from D's type, and the transposes from the shapes"
    )
    if kind == "MatrixLayout":
        operand = operands[name[0].lower()]
        sizes = {it: (8, source.integer(operand.get(it.lower()))) for it in ("ROWS", "COLS", "LD")}
        return {"TYPE": (4, source.enum_value(DATA_TYPE, operand.get("type"))), **sizes}
    if kind == "MatmulPreference":
        return {}
    a, b, d = (operands[it] for it in "abd")
    output = source.enum(DATA_TYPE, d.get("type"))
    scale = {"64F": "64F", "32I": "32I", "8I": "32I"}.get(precision(output), "32F")
    scale_type = f"CUDA_{'C' if '_C_' in output else 'R'}_{scale}"
    found = {
        "COMPUTE_TYPE": (4, source.enum_value(COMPUTE_TYPE, f"CUBLAS_COMPUTE_{scale}")),
        "SCALE_TYPE": (4, source.enum_value(DATA_TYPE, scale_type)),
    }
    transposed = dict(TRANSA=a.get("rows") != d.get("rows"), TRANSB=b.get("cols") != d.get("cols"))
    return {**found, **{name: (4, 1) for name, it in transposed.items() if it}}


def _value(attributes: Attributes, name: str) -> int:
    return attributes.get(name, (0, 0))[1]


def _spelled(name: str, size: int, value: int) -> str:
    if size == 4 and name == "COMPUTE_TYPE":
        return source.enum(COMPUTE_TYPE, value)
    if size == 4 and name.endswith("TYPE"):
        return source.enum(DATA_TYPE, value)
    if size == 4 and name.startswith("TRANS"):
        return source.enum("cublasOperation_t", value)
    half = 1 << 8 * size - 1
    return source.literal((value + half) % (2 * half) - half)


def _matrix_bytes(layout: Attributes) -> int:
    rows, columns, step = (max(_value(layout, it), 0) for it in ("ROWS", "COLS", "LD"))
    elements = {
        COLUMN_MAJOR: max(step, rows) * columns,
        ROW_MAJOR: max(step, columns) * rows,
    }.get(_value(layout, "ORDER"), max(step, TILE * (rows + TILE)) * (columns // 32 + 1))
    if not _value(layout, "BATCH_MODE"):
        others = max(_value(layout, "BATCH_COUNT") - 1, 0)
        elements += others * abs(_value(layout, "STRIDED_BATCH_OFFSET"))
    element = type_bytes(source.enum(DATA_TYPE, _value(layout, "TYPE")))
    return elements * element + abs(_value(layout, "PLANE_OFFSET"))


class Matmul:
    def __init__(self, arguments: Arguments) -> None:
        self.arguments = arguments
        self.descriptors: dict[str, Attributes] = {}
        logged = fields.part(arguments.record, "descriptors")
        for parameter in arguments.function.parameters:
            name, kind = parameter.name, _kind(parameter.name)
            if not kind or not arguments.address(name):
                continue
            if "descriptors" not in arguments.record:
                self.descriptors[name] = _guessed(arguments, name, kind)
            elif name in logged:
                self.descriptors[name] = _logged(kind, fields.part(logged, name))
            else:
                raise NotReproducible(f"its {name} points to memory that cannot be read")
        self.operation = self.descriptors.get(
            "computeDesc", self.descriptors.get("operationDesc", {})
        )
        layouts = [it for name, it in self.descriptors.items() if name.endswith("desc")]
        self.side = TILE + max([0, *(_value(it, at) for it in layouts for at in ("ROWS", "COLS"))])
        self.batch = max([1, *(_value(it, "BATCH_COUNT") for it in layouts)])

    def side_buffer(self, name: str, address: int) -> str:
        """A bias, a scale, or an epilogue's matrix."""
        stem = name[: -len("_POINTER")]
        size = self.side * WIDEST_ELEMENT
        if _value(self.operation, f"{stem}_MODE"):
            size = max(size, self.side**2 // 4)
        if stem == "EPILOGUE_AUX":
            size *= max(_value(self.operation, "EPILOGUE_AUX_LD"), 1)
        size = size + abs(_value(self.operation, f"{stem}_BATCH_STRIDE")) * WIDEST_ELEMENT
        return self.arguments.share(address, Buffer(stem.lower(), size * self.batch))

    def settings(self, name: str, kind: str) -> list[str]:
        attributes, prefix = self.descriptors[name], KINDS[kind][0]
        given = [_spelled(it, *attributes[it]) for it in CREATED_WITH[kind]]
        lines = [
            f"cublasLt{kind}_t {name};",
            f"MUST(cublasLt{kind}Create({', '.join([f'&{name}', *given])}));",
        ]
        for attribute, (size, value) in attributes.items():
            if attribute.endswith("_POINTER"):
                typed = f"void *, {self.side_buffer(attribute, value) if value else 'NULL'}"
            else:
                typed = f"int{8 * size}_t, {_spelled(attribute, size, value)}"
            if attribute not in CREATED_WITH[kind]:
                lines.append(f"SET({kind}, {name}, {prefix}{attribute}, {typed});")
        return lines

    def algorithm(self) -> str:
        words = self.arguments.record.get("algorithm")
        if type(words) is not list or len(words) != 8:
            self.arguments.out.assume("the library may choose the algorithm: the log lacks it")
            return "NULL"
        self.arguments.out.assume("the library is the logged one: algo means nothing to another")
        spelled = ", ".join(hex(source.address(word)) for word in words)
        self.arguments.out.add(f"cublasLtMatmulAlgo_t algo = {{{{{spelled}}}}};")
        return "&algo"

    def expression(self, parameter: table.Parameter) -> str | None:
        arguments, name = self.arguments, parameter.name
        if name in ("A", "B", "C", "D"):
            layout = self.descriptors.get(f"{name}desc", self.descriptors.get("Ddesc", {}))
            members = self.batch if _value(layout, "BATCH_MODE") else 0
            return arguments.buffer(parameter, _matrix_bytes(layout), members)
        if name in ("alpha", "beta"):
            mode = _value(self.operation, "POINTER_MODE")
            on_device = mode in ((1, 2, 3, 4) if name == "alpha" else (1, 2))
            return arguments.scalar(parameter, on_device, self.side * self.batch)
        if name == "workspace":
            return arguments.buffer(parameter, arguments.number("workspaceSizeInBytes"))
        if name in ("heuristicResultsArray", "result"):
            size = RESULT_BYTES * max(arguments.number("requestedAlgoCount"), 1)
            return arguments.share(arguments.address(name), Buffer(name, size, on_host=True))
        if name == "algo":
            return self.algorithm()
        return "NULL" if name == "stream" else None


def prepare(arguments: Arguments) -> None:
    matmul = Matmul(arguments)
    arguments.scale = precision(source.enum(DATA_TYPE, _value(matmul.operation, "SCALE_TYPE")))
    made: dict[tuple[str, int], str] = {}
    settings = []
    for parameter in arguments.function.parameters:
        name, kind = parameter.name, _kind(parameter.name)
        if not (parameter.depth or parameter.kind == "handle") or not arguments.address(name):
            continue
        if kind:
            arguments.expressions[name] = made.setdefault((kind, arguments.address(name)), name)
            if arguments.expressions[name] == name:
                settings += matmul.settings(name, kind)
        elif expression := matmul.expression(parameter):
            arguments.expressions[name] = expression
    arguments.complete()
    arguments.out.gap()
    for line in settings:
        arguments.out.add(line)
