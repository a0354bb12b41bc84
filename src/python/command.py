"""cuwhy report [OPTIONS] FILE|DIR..."""

from __future__ import annotations

import gc
import json
import signal
import sys

from . import document, markdown, page, pool, sentences, text
from .options import GATES, HELP, STDOUT, Options, UsageError
from .output import Output, say
from .perfetto import Trace
from .records import Parser
from .sources import Identity, Inputs, find_inputs

EXIT_CLEAN, EXIT_FINDINGS, EXIT_TROUBLE = 0, 1, 2


def _write(report: document.Document, outputs: dict[str, Output], top: int, version: str) -> None:
    if "json" in outputs:
        outputs["json"].write(json.dumps(report, allow_nan=False) + "\n")
    if "html" in outputs:
        outputs["html"].write(page.render(report).encode("ascii", "xmlcharrefreplace").decode())
    if "markdown" in outputs:
        outputs["markdown"].write(markdown.render(report, top, version))
    if "text" in outputs:
        outputs["text"].write(text.render(report, top))


def _verdict(report: document.Document, fail_on: str) -> int:
    if fail_on == "never":
        return EXIT_CLEAN
    gated = GATES[: GATES.index(fail_on) + 1]
    if report["out_of_memory"] or any(report["totals"][f"{it}s"] for it in gated):
        return EXIT_FINDINGS
    if not report["input"]["complete"]:
        raise UsageError("no verdict: some of the input could not be read, and may hold errors")
    return EXIT_CLEAN


def _report(version: str, options: Options) -> int:
    inputs = find_inputs(options.inputs)
    taken: set[Identity] = set()
    outputs = {kind: Output(name, inputs, taken) for kind, name in options.outputs.items()}
    trace = Trace(outputs["perfetto"].write) if "perfetto" in outputs else None
    parser = Parser(with_events=trace is not None)
    blocks = inputs.blocks(parser.tally.bad_line)
    tally = pool.read_all(parser, blocks, trace.add if trace else lambda _: None)
    report = document.build(tally, inputs, options.top)
    if trace:
        trace.finish(report)
    _write(report, outputs, options.top, version)
    if options.outputs.get("text") != STDOUT:
        for caveat in sentences.caveats(report):
            say(caveat)
    if not report["input"]["records"]:
        raise UsageError("none of the input is a record that can be read")
    return _verdict(report, options.fail_on)


def main(version: str, arguments: list[str]) -> int:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    gc.disable()  # records have no reference cycles, and the collector is slow
    try:
        options = Options(arguments)
        if options.help:
            Output(STDOUT, Inputs([]), set()).write(HELP)
            return EXIT_CLEAN
        return _report(version, options)
    except UsageError as error:
        say(str(error))
    except pool.WorkerLost:
        say("a process that was reading the logs has died")
    except Exception:
        # An uncaught exception would exit with 1, which means that the logs have errors.
        sys.excepthook(*sys.exc_info())
    return EXIT_TROUBLE
