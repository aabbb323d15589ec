"""The result of a command, and how a notebook shows it."""

import base64
import html
import io
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pandas as pd

# A table that has some of these columns is shown with only those.
_HEADLINE_COLUMNS = [
    "goodput",
    "steps",
    "time_s.redundancy",
    "time_s.checkpoint",
    "time_s.lost_work",
    "downtime_s",
]
_MOST_SHOWN_COLUMNS = 12


@dataclass(repr=False)
class Result:
    document: dict[str, Any]
    """What the command prints with --json. docs/results.md lists its keys."""
    warnings: list[str] = field(default_factory=list)
    plots: dict[str, str] = field(default_factory=dict)
    """The SVG text of each plot, by its name."""
    _csv: dict[str, str] = field(default_factory=dict)

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Each list of records in the document, by its key, and each CSV file, by its name."""
        tables = {}
        for key, value in self.document.items():
            parts = value.items() if isinstance(value, dict) and key != "scenario" else []
            for name, rows in [(key, value), *((f"{key}.{inner}", rows) for inner, rows in parts)]:
                if isinstance(rows, list) and rows and isinstance(rows[0], dict):
                    tables[name] = pd.json_normalize(rows)
        for name, text in self._csv.items():
            tables[name] = pd.read_csv(
                io.StringIO(text),
                dtype={"policy": str},
                keep_default_na=False,
                na_values=[""],
                float_precision="round_trip",
            )
        return tables

    @property
    def runs(self) -> pd.DataFrame:
        """runs.csv, which has a row for each policy and run."""
        if "runs" not in self.tables:
            raise AttributeError("this command makes no runs")
        return self.tables["runs"]

    def _summary(self) -> pd.DataFrame:
        if not self.tables:
            return pd.DataFrame([{key: value for key, value in self.document.items() if key != "notes"}]).T
        table = self.tables.get("policies", next(iter(self.tables.values())))
        if "goodput" in table and "name" in table:
            return table.set_index("name").filter(_HEADLINE_COLUMNS)
        plain = [name for name in table if not isinstance(table[name].iloc[0], list)]
        return table[plain[:_MOST_SHOWN_COLUMNS]]

    def __repr__(self) -> str:
        return f"{self._summary()}\n{self.document.get('verdict', '')}".rstrip()

    def _repr_html_(self) -> str:
        remarks = [self.document.get("verdict", ""), *(f"Warning: {text}" for text in self.warnings)]
        parts = [self._summary().to_html(max_rows=40, float_format=lambda value: f"{value:.5g}")]
        parts += [f"<p>{html.escape(text)}</p>" for text in remarks if text]
        for name, svg in self.plots.items():
            source = "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()
            parts.append(f'<img alt="{html.escape(name)}" src="{source}" style="background: white">')
        return "\n".join(parts)
