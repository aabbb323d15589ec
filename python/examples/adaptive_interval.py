"""A send interval that follows the failure rate seen so far."""

import math
from collections.abc import Sequence
from dataclasses import replace

import elsim


class AdaptiveInterval(elsim.Policy):
    """Sends snapshots to the previous stage at Young's interval, for the MTBF that this run has seen."""

    def __init__(self, snapshot_cost_s: float = 2.0, first_steps: int = 256) -> None:
        self.options = {"redundancy": {"payload": "state"}}
        self.snapshot_cost_s = snapshot_cost_s
        self.first_steps = first_steps
        self.faults = 0

    def react(self, events: Sequence[elsim.Event], job: elsim.Job) -> list[elsim.Action]:
        self.faults += sum(isinstance(event, elsim.FaultDetected) for event in events)
        if self.faults == 0:
            return job.usual()
        # A new interval takes effect with a recovery, when the job stands still anyway.
        seconds = math.sqrt(2 * self.snapshot_cost_s * job.now_s / self.faults)
        # Each distinct interval is simulated anew, so only powers of two are used.
        steps = 2 ** max(round(math.log2(seconds / job.step_s)), 0)
        return [
            replace(action, variant=steps) if isinstance(action, elsim.Recover) else action
            for action in job.usual()
        ]

    def place_copies(self, placement: elsim.Placement, variant: int | None) -> list[elsim.Copy]:
        return [replace(copy, every=variant or self.first_steps) for copy in placement.usual]
