"""Builds C source. Values from a log enter it only through the functions here."""

from __future__ import annotations

import re
import textwrap

from ..fields import BadRecord
from . import table

WIDTH = 100
C_INTEGERS = {"i32": "int", "i64": "int64_t", "u64": "size_t"}


class NotReproducible(Exception):
    pass


def integer(value: object, bits: int = 64) -> int:
    if type(value) is not int or not -(1 << bits - 1) <= value < 1 << bits - (bits < 64):
        raise BadRecord(f"an integer of {bits} bits is missing or out of range")
    return value


def address(value: object) -> int:
    if not isinstance(value, str) or not re.fullmatch("0x[0-9a-f]{1,16}", value):
        raise BadRecord("a pointer is missing or malformed")
    return int(value, 16)


def literal(value: int) -> str:
    return "INT64_MIN" if value == -(1 << 63) else f"{value}{'u' * (value >= 1 << 63)}"


def enum_value(enumeration: str, value: object) -> int:
    if isinstance(value, str) and value in table.enums()[enumeration]:
        return table.enums()[enumeration][value]
    if isinstance(value, str):
        raise BadRecord(f"a name is not one of {enumeration}")
    return integer(value, 32)


def enum(enumeration: str, value: object) -> str:
    number = enum_value(enumeration, value)
    return table.enum_name(enumeration, number) or f"({enumeration}){number}"


def character(value: object) -> str:
    code = ord(value) if isinstance(value, str) and len(value) == 1 else integer(value, 32)
    code = (code + 128) % 256 - 128
    return f"'{chr(code)}'" if code > 0 and chr(code).isalnum() else str(code)


def call(start: str, arguments: list[str]) -> str:
    return f"{start}({', '.join(arguments)});"


class Source:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self.assumptions: list[str] = []

    def add(self, statement: str) -> None:
        """A string literal holds no ", ", which is the only place where a line is broken."""
        glued = re.sub("(?<!,) ", "\0", statement)
        lines = textwrap.wrap(
            glued,
            WIDTH,
            initial_indent=" " * 4,
            subsequent_indent=" " * 8,
            break_long_words=False,
            break_on_hyphens=False,
        )
        self.lines += [line.replace("\0", " ") for line in lines]

    def gap(self) -> None:
        if self.lines and self.lines[-1]:
            self.lines.append("")

    def assume(self, what: str) -> None:
        if what not in self.assumptions:
            self.assumptions.append(what)
