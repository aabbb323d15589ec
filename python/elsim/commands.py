"""A function for each command of the program. docs/commands.md lists their options.

An option is a keyword with underscores for dashes. `set`, `vary` and the like take a dict. `policies`
replaces the scenario's policies, and may list subclasses of Policy or their instances.
"""

import json
import os
import tempfile
from pathlib import Path
from typing import Any

from ._arguments import Arguments, Source
from ._process import call
from .result import Result

File = str | os.PathLike[str]

_WITHOUT_FOLDER = {"memory", "plan", "import", "calibrate", "list"}
_WITH_JOURNAL = {"run", "sweep", "advise", "backtest"}
_WARNING = "elsim: warning: "


class InputError(ValueError):
    """A mistake in a scenario, a file or an option. The message is the program's."""


class SimulationError(RuntimeError):
    """Any other failure, such as an exception in a policy or an action that cannot be carried out."""


def _command(name: str, *sources: Source, **options: Any) -> Result:
    if "policies" in options:
        options["set"] = {"policies": options.pop("policies"), **(options.get("set") or {})}
    with tempfile.TemporaryDirectory() as scratch:
        if name not in _WITHOUT_FOLDER and not options.get("no_files"):
            options["out"] = options.get("out") or scratch
        try:
            arguments = Arguments(name, sources, options)
        except TypeError as error:
            raise InputError(str(error)) from error
        if arguments.policies and name in _WITH_JOURNAL and not options.get("fresh"):
            arguments.words.append("--fresh")  # A journal cannot tell whether a policy's code has changed.
        reply = call(arguments)
        lines = reply.err.splitlines()
        if reply.status != 0:
            message = "\n".join(line for line in lines if not line.startswith(_WARNING))
            raise (InputError if reply.status == 2 else SimulationError)(message.removeprefix("elsim: "))
        folder = Path(options.get("out") or scratch)
        return Result(
            json.loads(reply.out),
            [line.removeprefix(_WARNING) for line in lines if line.startswith(_WARNING)],
            {file.stem: file.read_text("utf-8") for file in sorted(folder.glob("plots/*.svg"))},
            {file.stem: file.read_text("utf-8", "replace") for file in folder.glob("*.csv")},
        )


def run(scenario: Source, **options: Any) -> Result:
    """Compares the scenario's policies against the same failures."""
    return _command("run", scenario, **options)


def sweep(scenario: Source, **options: Any) -> Result:
    """Does what `run` does at each point of a grid."""
    return _command("sweep", scenario, **options)


def merge(*folders: File, **options: Any) -> Result:
    """Joins the shards of a sweep."""
    return _command("merge", *folders, **options)


def advise(scenario: Source, **options: Any) -> Result:
    """Searches for the best built-in policy, its settings and the number of spares."""
    return _command("advise", scenario, **options)


def step(scenario: Source, **options: Any) -> Result:
    """Simulates one training step."""
    return _command("step", scenario, **options)


def memory(scenario: Source | None = None, **options: Any) -> Result:
    """Shows what each GPU and host holds."""
    return _command("memory", *([] if scenario is None else [scenario]), **options)


def plan(scenario: Source, **options: Any) -> Result:
    """Lists the fastest layouts that fit in memory."""
    return _command("plan", scenario, **options)


def reconfig(scenario: Source, **options: Any) -> Result:
    """Prices one change of nodes or layout, or every change between several job sizes."""
    return _command("reconfig", scenario, **options)


def trace(log: File, **options: Any) -> Result:
    """Describes a log of failures, and fits rates to it."""
    return _command("trace", log, **options)


def import_(file: File, **options: Any) -> Result:
    """Converts a launch file. The result's `document["scenario"]` can be passed to the other functions."""
    return _command("import", file, **options)


def calibrate(*scenarios: Source, **options: Any) -> Result:
    """Fits a site's speed to scenarios that each have a measured step."""
    return _command("calibrate", *scenarios, **options)


def backtest(scenario: Source, history: File, **options: Any) -> Result:
    """Replays a real job's interruptions under each policy."""
    return _command("backtest", scenario, history, **options)


def validate(runs: File | None = None, **options: Any) -> Result:
    """Compares predictions with published runs, or with your own."""
    return _command("validate", *([] if runs is None else [runs]), **options)


def list_() -> Result:
    """Lists the preset models, GPUs, clusters and policies."""
    return _command("list")


def example(name: str = "failover_64gpu.yaml") -> Path:
    """Returns the path of one of the files in scenarios/, which the package includes."""
    return Path(__file__).parent / "scenarios" / name
