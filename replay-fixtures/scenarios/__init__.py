"""What is recorded. Each scenario makes one project, and leaves no run active."""

from collections.abc import Callable

from stage import Installation, Project

from . import (
    memory,
    comments,
    sessions,
    steps,
)

SCENARIOS: dict[str, Callable[[Installation], Project]] = {
    "loop": steps.loop,
    "setbacks": steps.setbacks,
    "imported": steps.imported,
    "memory": memory.memory,
    "comments": comments.comments,
    "sessions": sessions.sessions,
}
