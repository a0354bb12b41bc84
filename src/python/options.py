"""Parses the command line without argparse, so that `--html LOG` never overwrites LOG."""

from __future__ import annotations

FORMATS = ("--json", "--html", "--markdown", "--perfetto")
GATES = ("error", "warning", "note", "never")
MOST_TOP = 1000
STDOUT = "-"

HELP = """\
usage: cuwhy report [OPTIONS] FILE|DIR...

Merges logs and flight records, and says what failed, where and how often. - is stdin.

  --json[=FILE]       the report as JSON
  --html[=FILE]       one self-contained page, with a timeline and charts
  --markdown[=FILE]   the text to paste into a bug report
  --perfetto[=FILE]   a trace for ui.perfetto.dev
  -o, --output FILE   write here what would go to stdout
  --top N             how many of each list to show; 10 by default
  --fail-on LEVEL     exit 1 from this severity up: error (the default), warning, note or never.
                      A process that ran out of memory and did not exit with 0 counts as an error

examples:
  cuwhy report logs/
  cuwhy report --html -o report.html logs/
  cuwhy report --json=report.json --perfetto=trace.json rank-*.jsonl
"""


class UsageError(Exception):
    pass


class CommandLine:
    """What report and repro share: the logs to read, --, --help and where the output goes."""

    def __init__(self, command: str, arguments: list[str]) -> None:
        self.inputs: list[str] = []
        self.output = STDOUT
        self.help = False
        rest = arguments[::-1]
        while rest and not self.help:
            word = rest.pop()
            if word == "--":
                self.inputs += rest[::-1]
                break
            if word == "-" or not word.startswith("-"):
                self.inputs.append(word)
            elif word in ("-h", "--help"):
                self.help = True
            else:
                self.take(word, rest)
        if not self.inputs and not self.help:
            raise UsageError(f"no log to read; see cuwhy {command} --help")

    def take(self, word: str, rest: list[str]) -> None:
        """Takes an option of the command's own, and its value off the end of `rest`."""
        raise NotImplementedError


def _parse_top(value: str) -> int:
    if not (value.isdecimal() and len(value) < 10 and 1 <= int(value) <= MOST_TOP):
        raise UsageError(f"bad --top '{value}': it must be from 1 to {MOST_TOP}")
    return int(value)


def _parse_fail_on(value: str) -> str:
    if value not in GATES:
        raise UsageError(f"bad --fail-on '{value}': it must be one of {', '.join(GATES)}")
    return value


class Options(CommandLine):
    def __init__(self, arguments: list[str]) -> None:
        self.outputs: dict[str, str] = {}  # by format
        self.top = 10
        self.fail_on = "error"
        super().__init__("report", arguments)
        if not self.help:
            self.assign_default_output()

    def take(self, word: str, rest: list[str]) -> None:
        name, equals, value = word.partition("=")
        if name not in (*FORMATS, "-o", "--output", "--top", "--fail-on"):
            raise UsageError(f"unknown option '{word}'; see cuwhy report --help")
        if not equals:
            value = STDOUT if name in FORMATS else rest.pop() if rest else ""
        if not value:
            raise UsageError(f"{name} needs a value; see cuwhy report --help")
        if name in FORMATS:
            if self.outputs.setdefault(name[2:], value) != value:
                raise UsageError(f"{name} was given twice")
        elif name == "--top":
            self.top = _parse_top(value)
        elif name == "--fail-on":
            self.fail_on = _parse_fail_on(value)
        else:
            self.output = value

    def assign_default_output(self) -> None:
        unnamed = [kind for kind, name in self.outputs.items() if name == STDOUT]
        if len(unnamed) > 1:
            one, other = unnamed[:2]
            raise UsageError(f"--{one} and --{other} need a file each, as in --{other}=FILE")
        self.outputs[unnamed[0] if unnamed else "text"] = self.output
