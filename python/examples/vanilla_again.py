"""The built-in policy `vanilla`, written again. It gives the same figures."""

from collections.abc import Sequence

import elsim


class VanillaAgain(elsim.Policy):
    """Keeps a copy of each stage on the previous one, in a ring."""

    def react(self, events: Sequence[elsim.Event], job: elsim.Job) -> list[elsim.Action]:
        return job.usual()  # It takes spares, finds a new layout, and grows back.

    def place_copies(self, placement: elsim.Placement, variant: None) -> list[elsim.Copy]:
        workers = placement.workers
        copies = [elsim.Copy(worker.index, workers[worker.previous].gpus) for worker in workers]
        if not any(shares_a_node(workers[copy.worker].gpus, copy.holders) for copy in copies):
            return copies
        # A copy on its source's node would be lost with it, so the ring runs over the nodes instead.
        nodes = placement.layout.nodes
        return [
            elsim.Copy(worker.index, [elsim.Gpu((node - 1) % nodes, gpu) for node, gpu in worker.gpus])
            for worker in workers
            if nodes > 1
        ]


def shares_a_node(source: Sequence[elsim.Gpu], holders: Sequence[elsim.Gpu]) -> bool:
    """Returns whether any piece of the state is on one node at both ends. Each end splits it evenly."""
    pieces = len(source) * len(holders)
    return any(source[i // len(holders)].node == holders[i // len(source)].node for i in range(pieces))
