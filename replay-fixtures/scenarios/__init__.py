"""What is recorded. Each scenario makes one project, and leaves no run active."""

from collections.abc import Callable

from stage import Installation, Project

from . import (
    memory,
    scans,
    steps,
)

SCENARIOS: dict[str, Callable[[Installation], Project]] = {
    "loop": steps.loop,
    "setbacks": steps.setbacks,
    "imported": steps.imported,
    "memory": memory.memory,
    "scans": scans.scans,
}
