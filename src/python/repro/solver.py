"""What a cuSOLVER call has beyond a GEMM's arguments: options, a query and workspaces."""

from __future__ import annotations

from . import source, table
from .arguments import ELEMENT_BYTES, SIZES, Arguments
from .table import Function, Parameter

WORKSPACE_SIZES = ("lwork", "lwork_bytes", "workspaceinbytes")
OPTIONS = {"gesvdj": "gesvdjInfo_t", "evj": "syevjInfo_t", "gvj": "syevjInfo_t"}
CREATORS = {"gesvdjInfo_t": "GesvdjInfo", "syevjInfo_t": "SyevjInfo"}


def _sizes(function: Function) -> list[Parameter]:
    return [it for it in function.parameters if it.name.lower().startswith(WORKSPACE_SIZES)]


def _options(arguments: Arguments) -> None:
    if not arguments.function.has("params") or not arguments.address("params"):
        return
    name = arguments.function.name
    kind = next((it for stem, it in OPTIONS.items() if stem in name), "cusolverDnParams_t")
    arguments.out.add(f"{kind} params;")
    arguments.out.add(f"MUST(cusolverDnCreate{CREATORS.get(kind, 'Params')}(&params));")
    arguments.out.assume("params has its default settings, as they cannot be read back")
    arguments.expressions["params"] = "params"


def _workspaces(arguments: Arguments) -> list[tuple[Parameter, Parameter]]:
    """Each workspace comes just before its size."""
    parameters = arguments.function.parameters
    return [(parameters[parameters.index(it) - 1], it) for it in _sizes(arguments.function)]


def _query_is_safe(arguments: Arguments) -> bool:
    """Some queries crash on a null handle or parameter block, or on an empty matrix."""
    function = arguments.function
    needed = ["handle"] + ["params"] * (function.has("params") and "DnX" not in function.name)
    return all(map(arguments.address, needed)) and all(
        arguments.number(name, 1) > 0 for name in (*SIZES, "batchSize")
    )


def _query_arguments(arguments: Arguments, answers: dict[str, str]) -> dict[str, str]:
    """The C expressions that the _bufferSize call can use, by lower-case parameter name."""
    known = {name.lower(): it for name, it in arguments.expressions.items()}
    known.update({work.name.lower(): "NULL" for work, _ in _workspaces(arguments)})
    known["h_meig"] = known.get("h_meig", known.get("meig64", "NULL"))
    known.update({name.lower(): f"&{answer}" for name, answer in answers.items()})
    return known


def _query(arguments: Arguments) -> list[str]:
    """Emits the _bufferSize call, and returns the C variables that receive the sizes."""
    query = table.functions().get(f"{arguments.function.name}_bufferSize")
    if not query:
        return []
    if not _query_is_safe(arguments):
        arguments.out.assume("the workspace query does not matter: on these arguments it may crash")
        return []
    answers = {it.name: f"{'host' if 'Host' in it.name else 'device'}_size" for it in _sizes(query)}
    known = _query_arguments(arguments, answers)
    if any(it.name.lower() not in known and not it.depth for it in query.parameters):
        arguments.out.assume("the workspace query does not matter: the call lacks its arguments")
        return []
    out = arguments.out
    out.gap()
    for size in _sizes(query):
        out.add(f"{source.C_INTEGERS[size.kind]} {answers[size.name]} = 0;")
    listed = [known.get(it.name.lower(), "NULL") for it in query.parameters]
    out.add(source.call(f"int query_status = {query.name}", listed))
    shown = "".join(f"; {answer} %lld" for answer in answers.values())
    values = [f"(long long){answer}" for answer in answers.values()]
    out.add(source.call("printf", [f'"query status %d{shown}\\n"', "query_status", *values]))
    return list(answers.values())


def _workspace(arguments: Arguments, work: Parameter, size: Parameter, answers: list[str]) -> None:
    """Passes the logged size. Few routines check it, so the buffer also fits the queried size."""
    on_host = arguments.is_on_host(work.name)
    given = min(max(arguments.number(size.name), 0), 1 << (32 if on_host else 40))
    answer = "host_size" if "Host" in size.name else "device_size"
    units = f"({answer} > {given} ? (size_t){answer} : {given})" if answer in answers else given
    unit = ELEMENT_BYTES.get(work.kind, 1)
    total = f"{units} * (size_t){unit}" if unit > 1 else units
    place, offset = "host" if on_host else "device", arguments.address(work.name) % 256
    arguments.out.add(f"void *{work.name} = on_{place}({total}, {offset});")


def prepare(arguments: Arguments) -> None:
    _options(arguments)
    if arguments.function.is_query:
        for size in _sizes(arguments.function):
            if arguments.address(size.name):
                arguments.out.add(f"{source.C_INTEGERS[size.kind]} {size.name} = 0;")
                arguments.expressions[size.name] = f"&{size.name}"
        arguments.complete()
        return
    workspaces = [it for it in _workspaces(arguments) if arguments.address(it[0].name)]
    arguments.expressions.update({work.name: work.name for work, _ in workspaces})
    arguments.complete()
    answers = _query(arguments)
    for work, size in workspaces:
        _workspace(arguments, work, size, answers)
