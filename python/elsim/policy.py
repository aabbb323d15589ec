"""The interface for policies that are written in Python. docs/python.md explains it.

Nodes in events and actions have their numbers in the cluster. Times are in seconds.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any, Literal, NamedTuple

from ._core import Job, Layout


class Event:
    """Something that a policy is told."""


@dataclass(frozen=True)
class Started(Event):
    """The run begins. The job trains at once if all of its nodes are up, and otherwise needs a Recover."""


@dataclass(frozen=True)
class FaultDetected(Event):
    """Faults have hit these nodes of the job, and it has stopped."""

    nodes: list[int]
    fault: Literal["fail", "crash", "hang", "flap", "corrupt"]


@dataclass(frozen=True)
class SparesFailed(Event):
    """Nodes that the job does not depend on have failed or crashed."""

    nodes: list[int]


@dataclass(frozen=True)
class NodesReady(Event):
    """Nodes have been repaired, or have joined the cluster."""

    nodes: list[int]


@dataclass(frozen=True)
class PreemptionNotice(Event):
    """A notice of preemption was given to these nodes, or withdrawn."""

    nodes: list[int]


@dataclass(frozen=True)
class SpeedChanged(Event):
    """These nodes or their links have slowed down, or recovered their speed."""

    nodes: list[int]


@dataclass(frozen=True)
class ResizeRequested(Event):
    """The job is told to use this many nodes from now on."""

    nodes: int


@dataclass(frozen=True)
class RecoveryStarted(Event):
    """The job has begun to carry out a Recover, at this planned cost."""

    stop_s: float
    steps_lost: int


@dataclass(frozen=True)
class RecoveryEnded(Event):
    """Training has resumed. The cost covers the whole stop, with detection and waiting."""

    stop_s: float
    steps_lost: int


@dataclass(frozen=True)
class TimerFired(Event):
    """The delay of a SetTimer has passed."""


@dataclass(frozen=True)
class MaintenanceEnded(Event):
    """The job has saved and waited through a maintenance, and needs a Recover."""


@dataclass(frozen=True)
class NodesPrepared(Event):
    """The nodes of a Prepare are ready to join."""

    nodes: list[int]


class Action:
    """Something that a policy asks the job to do."""


@dataclass(frozen=True)
class Recover(Action):
    """Resume training in this layout. A job that is training first completes its step."""

    layout: Layout
    cause: Literal["failure", "resize", "grow", "notice", "evict", "maintenance"] = "grow"
    """What results call the stop, unless a fault caused it."""
    most: int | None = None
    """The job keeps at most this many of its nodes."""
    avoid: Sequence[int] = ()
    """The job leaves these nodes, and takes none of them."""
    group: bool = False
    """Healthy replicas train on, if they can."""
    variant: Any = None
    """From now on, copies are placed by `Policy.place_copies` with this value. None leaves it as it is."""
    only: Sequence[int] | None = None
    """Unless it is None, the job takes no free nodes other than these."""


@dataclass(frozen=True)
class Suspend(Action):
    """Stop at the end of the step, save the state if it is whole, and release all nodes."""


@dataclass(frozen=True)
class SaveNow(Action):
    """Start a checkpoint at the next step boundary."""


@dataclass(frozen=True)
class SetTimer(Action):
    """Send a TimerFired after this delay."""

    after_s: float


@dataclass(frozen=True)
class Prepare(Action):
    """Have nodes outside the job climb the restart ladder while the job goes on."""

    nodes: Sequence[int]
    are_spares: bool = True


@dataclass(frozen=True)
class Estimate:
    """What a Recover would cost if it began now, and the time of a step after it."""

    stop_s: float
    steps_lost: int
    step_s: float


class Gpu(NamedTuple):
    """A GPU of a placement. Its node is an index into `Job.nodes`, and no number in the cluster."""

    node: int
    gpu: int


@dataclass(frozen=True)
class Worker:
    """The GPUs that run one replica of one stage."""

    index: int
    stage: int
    replica: int
    gpus: tuple[Gpu, ...]
    previous: int
    """The index of the worker before it in its pipeline. For the first stage, that is the last one."""
    next: int


@dataclass(frozen=True)
class Copy:
    """A copy of one worker's state, split over the hosts of these GPUs."""

    worker: int
    holders: Sequence[Gpu]
    every: int | None = None
    """Micro-batches between sends of gradients, or steps between snapshots. None is the usual interval."""


@dataclass(frozen=True)
class Placement:
    """A layout on its GPUs."""

    layout: Layout
    workers: list[Worker]
    usual: list[Copy]
    """The copies that the policy's `redundancy` would keep."""


class Policy:
    """Decides how a job reacts to events, and where it keeps copies. Each run gets its own deep copy."""

    name: str | None = None
    """Its name in results. The default is that of the class."""
    options: Mapping[str, Any] = MappingProxyType({})
    """Keys of a policy in a scenario, such as `checkpoint`, `redundancy` and `on_failure`."""

    def react(self, events: Sequence[Event], job: Job) -> Iterable[Action]:
        """Answers all events since the last call. A stopped job waits until it gets a Recover."""
        return job.usual()

    def place_copies(self, placement: Placement, variant: Any) -> Iterable[Copy]:
        """Returns the copies to keep. It may depend only on its arguments, since all runs share the answer.

        `variant` is None at first, and later the value from the last Recover that had one.
        """
        return placement.usual


def places_copies(policy: Policy) -> bool:
    """Returns whether the policy has a `place_copies` of its own."""
    return type(policy).place_copies is not Policy.place_copies
