"""Turns the arguments of a function into the words of a command line."""

import json
import os
from collections.abc import Iterable, Mapping
from typing import Any

from .policy import Policy, places_copies

Source = str | os.PathLike[str] | Mapping[str, Any]

# A list for one of these options repeats the option. For any other, its items are joined with commas.
_REPEATED = {"set", "vary", "with", "show", "fix", "to", "column"}


class Arguments:
    def __init__(self, command: str, sources: Iterable[Source], options: Mapping[str, Any]) -> None:
        self.words = [command, "--json"]
        self.scenarios: dict[str, str] = {}
        self.policies: dict[str, Policy] = {}
        for source in sources:
            self.words.append(self._file(source))
        for name, value in options.items():
            self._add_option(name.rstrip("_").replace("_", "-"), value)

    def _file(self, source: Source) -> str:
        if not isinstance(source, Mapping):
            path = os.fspath(source)
            return f"./{path}" if path.startswith("-") else path
        name = f"scenario{len(self.scenarios) + 1}" if self.scenarios else "scenario"
        self.scenarios[name] = self._yaml(source)
        return name

    def _add_option(self, flag: str, value: Any) -> None:
        if value is None or value is False:
            return
        if value is True:
            self.words.append(f"--{flag}")
            return
        values = [value]
        if isinstance(value, Mapping):
            text = self._listed if flag in ("vary", "with") else self._typed
            values = [f"{key}={text(item)}" for key, item in value.items()]
        elif flag in _REPEATED and isinstance(value, list | tuple):
            values = list(value)
        self.words += [f"--{flag}={self._listed(each)}" for each in values]

    def _listed(self, value: Any) -> str:
        is_list = isinstance(value, Iterable) and not isinstance(value, str | Mapping)
        return ",".join(self._typed(item) for item in value) if is_list else self._typed(value)

    def _typed(self, value: Any) -> str:
        """A string is read as YAML, as it would be on the command line."""
        return os.fspath(value) if isinstance(value, str | os.PathLike) else self._yaml(value)

    def _yaml(self, value: Any) -> str:
        return json.dumps(value, default=self._plain, ensure_ascii=False)

    def _plain(self, value: Any) -> Any:
        """Returns what stands in a scenario for a value that JSON does not have."""
        if isinstance(value, type) and issubclass(value, Policy):
            value = value()
        if isinstance(value, Policy):
            key = f"{type(value).__qualname__} #{len(self.policies) + 1}"
            self.policies[key] = value
            base = {"like": "vanilla"} if places_copies(value) else {}
            return {"name": value.name or type(value).__name__, **base, **value.options, "python": key}
        if isinstance(value, os.PathLike):
            return os.fspath(value)
        if isinstance(value, Mapping):
            return dict(value)
        if hasattr(value, "tolist"):  # NumPy's numbers and arrays
            return value.tolist()
        if isinstance(value, range):
            return list(value)
        raise TypeError(f"a scenario cannot hold {value!r}")
