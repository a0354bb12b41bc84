#!/usr/bin/env python3
"""List what differs between the headers of several CUDA generations, as far as cuwhy depends on it.

    compare_headers.py NEWEST_ROOT OLDER_ROOT...

A line is a kind, a name, and what each root makes of it, with `-` where the root lacks it. What was
only added is left out. The roots are those of read_headers.py.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

from clang.cindex import Cursor, CursorKind
from read_headers import API, Enums, include_folders, parse, read_root, sources_in

Facts = dict[tuple[str, str], str]


def names_in_our_sources() -> set[str]:
    text = "".join(path.read_text() for path in API.parent.rglob("*.[ch]"))
    return set(re.findall(r"\w+", text))


def is_read_by_us(record: str, used: set[str]) -> bool:
    inner = record.endswith(("Opaque_t", "AttributeValue")) and re.match(
        "cublas|.*[lL]aunch", record
    )
    return bool(inner) or (record in used and record.lower().startswith("cu"))


def layout(record: Cursor) -> Iterator[tuple[str, str]]:
    kind = record.underlying_typedef_type.get_canonical()
    if kind.get_declaration().kind not in (CursorKind.STRUCT_DECL, CursorKind.UNION_DECL):
        return
    if kind.get_size() > 0:
        yield record.spelling, f"{kind.get_size()} bytes"
    for field in () if record.spelling.endswith("Opaque_t") else kind.get_fields():
        offset, size = field.get_field_offsetof() // 8, field.type.get_size()
        # An anonymous member is spelled with the path of its header.
        name = "(anonymous)" if "(anonymous" in field.spelling else field.spelling
        yield f"{record.spelling}.{name}", f"{size} bytes at {offset}"


def facts_of(root: Path, newest: Path, used: set[str]) -> Facts:
    facts: Facts = {}
    enums: Enums = {}
    for _, name, since, result, *parameters in read_root(root, newest, enums):
        facts["function", name] = "present"
        facts["since", name] = since
        facts["result", name] = result
        for position, parameter in enumerate(parameters, 1):
            spelling, kind = parameter.split(":")
            facts["parameter-name", f"{name}#{position}"] = spelling
            facts["parameter-type", f"{name}#{position}"] = kind
    for name, values in enums.items():
        facts |= {("enum-name", f"{name}={value}"): constant for value, constant in values.items()}
    logged = {constant for values in enums.values() for constant in values.values()}
    for source in sources_in(root):
        for cursor in parse(source, include_folders(root, newest)):
            if cursor.kind == CursorKind.ENUM_DECL:
                constants = {each.spelling: each.enum_value for each in cursor.get_children()}
                if not (used.isdisjoint(constants) and logged.isdisjoint(constants)):
                    facts |= {("constant", name): str(value) for name, value in constants.items()}
            elif cursor.kind == CursorKind.TYPEDEF_DECL and is_read_by_us(cursor.spelling, used):
                facts |= {("layout", name): place for name, place in layout(cursor)}
    return facts


def differences(generations: list[Facts]) -> Iterator[str]:
    for kind, name in sorted(set().union(*generations)):
        values = [facts.get((kind, name)) for facts in generations]
        dropped = values[0] is None and kind in ("function", "constant", "layout")
        if dropped or len(set(values) - {None}) > 1:
            yield f"{kind} {name}: " + " | ".join(value or "-" for value in values)


if __name__ == "__main__":
    roots = [Path(argument) for argument in sys.argv[1:]]
    if len(roots) < 2:
        sys.exit(__doc__)
    used = names_in_our_sources()
    print(*differences([facts_of(root, roots[0], used) for root in roots]), sep="\n")
