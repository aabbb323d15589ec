from collections.abc import Callable, Sequence
from typing import Literal

from .policy import Action, Estimate, Policy, Recover

version: str

class Layout:
    """A way to split the job over GPUs. For an irregular one, tp and pp are those of the first stage."""

    @property
    def nodes(self) -> int: ...
    @property
    def tp(self) -> int: ...
    @property
    def pp(self) -> int: ...
    @property
    def dp(self) -> int: ...
    @property
    def microbatches(self) -> int: ...

class Job:
    """What a policy may know. It is valid only during the call of `react` that passes it."""

    @property
    def state(self) -> Literal["starting", "training", "stopped"]: ...
    @property
    def now_s(self) -> float: ...
    @property
    def step(self) -> int:
        """The steps completed, including any that a pending recovery will lose."""
    @property
    def step_s(self) -> float:
        """The time of a step in the present layout. The job must have started."""
    @property
    def layout(self) -> Layout:
        """The layout that the job trains in, or last trained in."""
    @property
    def first_layout(self) -> Layout: ...
    @property
    def nodes(self) -> list[int]:
        """The nodes of the present layout in rank order, whether they are up or not."""
    @property
    def wanted_nodes(self) -> int:
        """The cluster's size without spares, or the size of the last resize."""
    @property
    def warned_nodes(self) -> list[int]:
        """The nodes that are up and under notice of preemption."""
    @property
    def slow_nodes(self) -> dict[int, tuple[float, float]]:
        """For each slow node, the share of full speed that its GPUs and its links keep."""
    def is_up(self, node: int, /) -> bool: ...
    def available(self, avoid: Sequence[int] = ()) -> int:
        """Returns how many nodes a Recover could use."""
    def step_time_s(self, layout: Layout, /) -> float: ...
    def fastest(self, nodes: int, /) -> Layout | None:
        """Returns the fastest layout on at most that many nodes, if any fits."""
    def nearby(self, nodes: int, /) -> list[Layout]:
        """Returns layouts on at most that many nodes that resemble the present one."""
    def estimate(self, recover: Recover, /) -> Estimate:
        """Plans the recovery as the job would carry it out now. The job must have started."""
    def usual(self) -> list[Action]:
        """Returns what the policy's `on_failure` answers to the events that it has not seen yet."""

def call(
    arguments: Sequence[bytes],
    scenarios: dict[str, str],
    policies: dict[str, Policy],
    progress: Callable[[int, int], None],
    /,
) -> tuple[int, bytes, bytes]: ...
def main(arguments: Sequence[bytes], /) -> int: ...
