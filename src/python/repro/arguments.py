"""A call's arguments as C expressions, and the buffers that they point to."""

from __future__ import annotations

import re
from typing import NamedTuple

from .. import fields
from ..fields import Record
from . import source, table
from .source import NotReproducible, Source
from .table import Function, Parameter

LARGEST_BUFFER = 1 << 44
LARGEST_ARRAY = 1 << 24
WIDEST_ELEMENT = 16
ELEMENT_BYTES = {"f16": 2, "i32": 4, "f32": 4, "i64": 8, "u64": 8, "f64": 8, "c32": 8, "c64": 16}
USUALLY_ON_HOST = re.compile(r"h_.*|meig.*|n?iters?|bufferOnHost|returnAlgoCount")
SIZES = ("m", "n", "k", "nrhs", "rank")
SCALAR_VALUES = {"zero": 0, "one": 1, "other": 2}
SCALAR_TYPES = {"f16": "16F", "f32": "32F", "c32": "32F", "f64": "64F", "c64": "64F"}
C_SCALARS = {"64F": "double", "32I": "int", "16F": "uint16_t", "16BF": "uint16_t"}
HALVES = {"16F": ("0", "0x3c00", "0x4000"), "16BF": ("0", "0x3f80", "0x4000")}


def type_bytes(name: str) -> int:
    found = re.fullmatch(r"CUDA_([RC])_(\d+)\w+", name)
    if not found:
        return WIDEST_ELEMENT
    return (int(found[2]) + 7) // 8 * (2 if found[1] == "C" else 1)


def precision(name: str) -> str:
    """32F, of CUDA_C_32F or CUBLAS_COMPUTE_32F_FAST_TF32."""
    found = re.search(r"_(\d+B?[FI])", name)
    return found[1] if found else "32F"


class Buffer(NamedTuple):
    name: str
    size: int
    on_host: bool = False
    members: int = 0  # of an array of pointers
    pivot_bytes: int = 0

    def expression(self, offset: int) -> str:
        size = min(max(self.size, WIDEST_ELEMENT), LARGEST_BUFFER)
        if self.on_host:
            return f"on_host({min(size, 1 << 32)}, {offset})"
        if self.members:
            members = min(self.members, LARGEST_ARRAY)
            size = -(-min(size, LARGEST_BUFFER // members) // 256) * 256
            return f"batch_of({members}, {size}, {offset})"
        if self.pivot_bytes:
            count = min(size // self.pivot_bytes, LARGEST_ARRAY)
            return f"pivots({count}, {self.pivot_bytes}, {offset})"
        return f"on_device({size}, {offset})"


class Arguments:
    def __init__(self, function: Function, record: Record, out: Source) -> None:
        self.function, self.record, self.out = function, record, out
        self.logged = fields.part(record, "args")
        self.expressions: dict[str, str] = {}
        self.buffers: dict[int, Buffer] = {}  # by address, so that aliased arguments stay aliased
        self.scale = precision(self.compute_name())

    def compute_name(self) -> str:
        given = self.logged.get("computeType", "")
        # cuBLAS still takes a cudaDataType there, as it did before CUDA 11.
        return (
            (table.enum_name("cudaDataType_t", given) or "") if type(given) is int else str(given)
        )

    def number(self, name: str, otherwise: int = 0) -> int:
        return source.integer(self.logged.get(name, otherwise))

    def address(self, name: str) -> int:
        return source.address(self.logged.get(name))

    def operands(self) -> dict[str, Record]:
        listed = self.record.get("operands", [])
        if type(listed) is not list or any(type(each) is not dict for each in listed):
            raise fields.BadRecord("operands is not a list of objects")
        return {fields.text(each, "name").lower(): each for each in listed}

    def group_values(self, name: str) -> list[int]:
        values = fields.part(self.record, "groups").get(name)
        return [source.integer(each) for each in values] if type(values) is list else []

    def batch(self) -> int:
        members = sum(max(size, 0) for size in self.group_values("group_size"))
        return max(members, self.number("batchCount"), self.number("batchSize"), 1)

    def is_on_host(self, name: str) -> bool:
        kind = fields.text(fields.part(self.record, "memory"), name)
        if kind in ("unmapped", "pinned", "managed") and not self.function.is_query:
            self.out.assume(f"valid, ordinary memory will do for {name}, which was {kind}")
        if kind in ("host", "device"):
            return kind == "host"
        return bool(USUALLY_ON_HOST.fullmatch(name))

    def share(self, address: int, buffer: Buffer) -> str:
        known = self.buffers.get(address, buffer)
        self.buffers[address] = known._replace(size=max(known.size, buffer.size))
        if buffer.members:
            self.out.assume("the matrices behind an array of pointers are aligned to 256 bytes")
        return known.name

    def declare_buffers(self) -> None:
        for address, buffer in self.buffers.items():
            self.out.add(f"void *{buffer.name} = {buffer.expression(address % 256)};")

    def layout(self, parameter: Parameter) -> tuple[int, int]:
        """The leading dimension and the stride, which follow their pointer. 0 for none."""
        step = stride = 0
        for each in self.function.parameters[self.function.parameters.index(parameter) + 1 :]:
            if each.name.startswith("ld"):
                step = max(
                    self.group_values(each.name) or [0 if each.depth else self.number(each.name)]
                )
            elif each.name.startswith("stride"):
                stride = self.number(each.name)
            elif each.kind != "cudaDataType_t":
                break
        return max(step, 0), abs(stride)

    def size(self, parameter: Parameter) -> int:
        if self.function.is_query:
            return 0  # a query reads no matrix
        step, stride = self.layout(parameter)
        grouped = [size for name in SIZES for size in self.group_values(f"{name}_array")]
        largest = max(1, *grouped, *map(self.number, SIZES))
        element = ELEMENT_BYTES.get(parameter.kind, WIDEST_ELEMENT)
        operand = self.operands().get(re.sub("^d_?(?=.)|array$", "", parameter.name.lower()))
        if "info" in parameter.name.lower():
            elements = 1
        elif operand and not grouped:
            rows, columns = (max(source.integer(operand.get(it)), 0) for it in ("rows", "cols"))
            elements = max(rows, step) * columns
            element = type_bytes(fields.text(operand, "type"))
        else:
            elements = largest * max(step, 1)
        others = 0 if parameter.depth > 1 else self.batch() - 1
        # cuSOLVER's batches lie end to end, unless they are given a stride.
        spacing = stride or (elements if self.function.library == "cusolver" else 0)
        return (elements + others * spacing) * element

    def buffer(self, parameter: Parameter, size: int, members: int = 0) -> str:
        name = parameter.name
        pivots = "piv" in name.lower() and not self.function.is_query
        width = ELEMENT_BYTES[parameter.kind] if pivots else 0
        buffer = Buffer(name, size, self.is_on_host(name), members, width)
        return self.share(self.address(name), buffer)

    def scalar(self, parameter: Parameter, on_device: bool = False, count: int = 1) -> str:
        """alpha or beta, or a grouped call's array of them."""
        name = parameter.name
        kind = fields.text(fields.part(self.record, "memory"), name)
        if kind in ("device", "managed") or (on_device and kind != "host"):
            return self.share(self.address(name), Buffer(name, count * WIDEST_ELEMENT))
        value = SCALAR_VALUES.get(fields.text(fields.part(self.record, "scalars"), name))
        if value is None:
            self.out.assume(f"{name} is not zero")
            value = 1
        scale = SCALAR_TYPES.get(parameter.kind, self.scale)
        spelled = HALVES[scale][value] if scale in HALVES else str(value)
        groups = len(self.group_values("group_size"))
        # Twice the length, as it may be complex.
        array = f"({C_SCALARS.get(scale, 'float')}[{2 * max(groups, 1)}])"
        remark = f" /* {value}, in 16 bits */" if scale in HALVES else ""
        self.out.add(f"void *{name} = {array}{{{', '.join([spelled] * max(groups, 1))}}};{remark}")
        return name

    def bound(self, parameter: Parameter) -> str:
        """An end of the interval of eigenvalues. Only their order is kept."""
        low, high = self.logged.get("vl"), self.logged.get("vu")
        empty = fields.flag(self.record, "empty_interval")
        if isinstance(low, (int, float)) and isinstance(high, (int, float)):
            empty = low >= high
        value = int(parameter.name == "vu" and not empty)
        if not parameter.depth:
            return str(value)
        wide = precision(str(self.logged.get("dataTypeA"))) == "64F"
        return f"({'double' if wide else 'float'}[2]){{{value}}}"

    def group_array(self, parameter: Parameter) -> str:
        values, count = self.group_values(parameter.name), self.number("group_count")
        if len(values) < count:
            raise NotReproducible("the log does not hold the sizes of its groups")
        if parameter.name.startswith("trans"):
            kind = "cublasOperation_t"
            spelled = [source.enum(kind, each) for each in values]
        else:
            kind, bits = source.C_INTEGERS[parameter.kind], int(parameter.kind[1:])
            spelled = [source.literal(source.integer(each, bits)) for each in values]
        self.out.add(f"{kind} {parameter.name}[] = {{{', '.join(spelled or ['0'])}}};")
        return parameter.name

    def expression(self, parameter: Parameter) -> str:
        name, kind, value = parameter.name, parameter.kind, self.logged.get(parameter.name)
        if (parameter.depth or kind == "handle") and not self.address(name):
            return "NULL"
        if name in ("vl", "vu"):
            return self.bound(parameter)
        if name.startswith(("alpha", "beta")):
            return self.scalar(parameter)
        if name.endswith("_array") or name == "group_size":
            return self.group_array(parameter)
        if parameter.depth:
            members = self.batch() if parameter.depth > 1 else 0
            return self.buffer(parameter, self.size(parameter), members)
        if kind in source.C_INTEGERS:
            return source.literal(source.integer(value, int(kind[1:])))
        if kind == "char":
            return source.character(value)
        if kind in table.enums():
            return source.enum(kind, value)
        raise NotReproducible(f"the log cannot say what its {name} held")

    def complete(self) -> None:
        for parameter in self.function.parameters:
            if parameter.name not in self.expressions:
                self.expressions[parameter.name] = self.expression(parameter)
        self.declare_buffers()

    def listed(self, function: Function) -> list[str]:
        """A bare value is labelled with its parameter's name."""
        named = ((each.name, self.expressions[each.name]) for each in function.parameters)
        return [it if it.lstrip("&") == name else f"/* {name} */ {it}" for name, it in named]
