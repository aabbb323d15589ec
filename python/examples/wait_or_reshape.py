"""Waits for a repair only as long as reshaping would cost."""

from collections.abc import Sequence

import elsim


class WaitOrReshape(elsim.Policy):
    """Follows the rule for renting skis: it waits until the wait has cost as much as the alternative."""

    def __init__(self) -> None:
        self.options = {"like": "vanilla"}
        self.deadline_s: float | None = None

    def react(self, events: Sequence[elsim.Event], job: elsim.Job) -> list[elsim.Action]:
        is_short = job.state == "stopped" and job.available() < job.layout.nodes <= job.wanted_nodes
        smaller = job.fastest(job.available()) if is_short else None
        if smaller is None:
            self.deadline_s = None
            return job.usual()
        if self.deadline_s is None:
            # Reshaping takes one stop now, and about as long a stop to grow back.
            cost_s = 2 * job.estimate(elsim.Recover(smaller)).stop_s
            self.deadline_s = job.now_s + cost_s - 1e-6  # The clock rounds to nanoseconds.
            return [elsim.SetTimer(cost_s)]
        return job.usual() if job.now_s >= self.deadline_s else []
