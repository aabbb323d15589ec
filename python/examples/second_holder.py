"""Gives a second holder only to the stages on nodes that have failed before."""

from collections.abc import Sequence
from dataclasses import replace

import elsim


class SecondHolder(elsim.Policy):
    """Is `vanilla` for nodes with a clean record, and `double` for the others."""

    def __init__(self) -> None:
        # The job keeps its layout, so a node that returns takes its old place.
        self.options = {"like": "double", "on_failure": "wait"}
        self.failed_before: set[int] = set()

    def react(self, events: Sequence[elsim.Event], job: elsim.Job) -> list[elsim.Action]:
        for event in events:
            if isinstance(event, elsim.FaultDetected | elsim.SparesFailed):
                self.failed_before.update(event.nodes)
        # A node that is still down is about to be replaced by a spare.
        places = {i for i, node in enumerate(job.nodes) if node in self.failed_before and job.is_up(node)}
        return [
            replace(action, variant=places) if isinstance(action, elsim.Recover) else action
            for action in job.usual()
        ]

    def place_copies(self, placement: elsim.Placement, variant: set[int] | None) -> list[elsim.Copy]:
        copies: list[elsim.Copy] = []
        for copy in placement.usual:
            is_second = bool(copies) and copies[-1].worker == copy.worker
            nodes = {gpu.node for gpu in placement.workers[copy.worker].gpus}
            if not is_second or nodes & (variant or set()):
                copies.append(copy)
        return copies
