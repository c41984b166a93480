"""A metric on its way from a vendor's file to a line of arch/metrics/vendors."""
import ast
from dataclasses import dataclass, field

ROOT = "top-down"  # the parent of level 1


@dataclass
class Metric:
    name: str
    formula: ast.expr | None
    unit: str = ""
    parent: str = ""
    groups: list[str] = field(default_factory=list)
    threshold: ast.expr | None = None
    traits: set[str] = field(default_factory=set)  # see arch/metrics/vendor.h


def our_name(name: str) -> str:
    """One that starts with a digit would be read as a number."""
    return name.lower().replace("%", "pct").removeprefix("tma_").replace("4k_aliasing", "aliasing_4k")
