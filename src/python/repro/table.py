"""The signature and enum tables that the library is built from."""

from __future__ import annotations

import functools
from pathlib import Path
from typing import NamedTuple

API = Path(__file__).resolve().parents[2] / "api"


class Parameter(NamedTuple):
    name: str
    kind: str  # i32, f64, handle, an enum's name...
    depth: int  # of pointers
    constant: bool


class Function(NamedTuple):
    library: str
    name: str
    result: str
    parameters: list[Parameter]

    def has(self, name: str) -> bool:
        return any(each.name == name for each in self.parameters)

    @property
    def is_query(self) -> bool:
        return self.name.endswith("_bufferSize")


def _rows(name: str) -> list[list[str]]:
    lines = (API / name).read_text().splitlines()
    return [line.split() for line in lines if line and not line.startswith("#")]


def _parameter(word: str) -> Parameter:
    name, spelled = word.split(":")
    kind = spelled.rpartition(".")[2].rstrip("*")
    return Parameter(name, kind, spelled.count("*"), spelled.startswith("const."))


@functools.lru_cache(maxsize=None)
def functions() -> dict[str, Function]:
    return {
        name: Function(library, name, result, [_parameter(word) for word in rest])
        for library, name, _, result, *rest in _rows("signatures.txt")
    }


@functools.lru_cache(maxsize=None)
def enums() -> dict[str, dict[str, int]]:
    found: dict[str, dict[str, int]] = {}
    for enumeration, value, name in _rows("enums.txt"):
        found.setdefault(enumeration, {})[name] = int(value)
    return found


def enum_name(enumeration: str, value: int) -> str | None:
    return next((name for name, it in enums()[enumeration].items() if it == value), None)
