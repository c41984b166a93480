"""Vendors' formulas as Python syntax trees, whose names are already spelled as msrstat's language spells them."""
import ast
import copy
import re
from typing import Callable

# What the loader defines for each machine (arch/metrics/vendor/bind.c).
WHOLE_CORES = "whole_cores"
KNOWS_PLACES = "knows_places"

KEYWORDS = {"if", "else", "min", "max", "d_ratio", "has_event", "boxes", "summed"}
NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
OUR_NAME = r"\{[^}]*\}|#?[A-Za-z_]\w*"


def parse(text: str, name_pattern: str = OUR_NAME, meaning: Callable[[str], ast.expr] = ast.Name) -> ast.expr:
    """`meaning` gives the tree for each name that the pattern finds."""
    names: list[str] = []

    def hide(match: re.Match[str]) -> str:
        if not match["name"] or match["name"] in KEYWORDS:
            return match[0]
        names.append(match["name"])
        return f"n{len(names) - 1}"

    text = re.sub(rf"{NUMBER}|(?P<name>{name_pattern})", hide, text).replace("> =", ">=")
    tree = ast.parse(re.sub(r"\|+", " or ", re.sub("&+", " and ", text)).strip(), mode="eval").body
    return rewrite(tree, lambda node: meaning(names[int(node.id[1:])])
                   if isinstance(node, ast.Name) and node.id not in KEYWORDS else None)


def rewrite(tree: ast.expr, rule: Callable[[ast.expr], ast.expr | None]) -> ast.expr:
    """A copy in which each outermost part that the rule has an answer for is replaced."""
    answer = rule(tree)
    if answer is not None:
        return answer
    tree = copy.copy(tree)
    for field, value in ast.iter_fields(tree):
        if isinstance(value, ast.expr):
            setattr(tree, field, rewrite(value, rule))
        elif isinstance(value, list):
            setattr(tree, field, [rewrite(item, rule) if isinstance(item, ast.expr) else item for item in value])
    return tree


def summed_sockets(event: str) -> str:
    """How many sockets a value is the sum of, going by an uncore event. Vendors take all that the machine has."""
    return f"(summed({event}) / boxes({event}) if {KNOWS_PLACES} else #sockets)"


def one_box(event: str) -> str:
    return f"{event} / (summed({event}) if {KNOWS_PLACES} else boxes({event}) * #sockets)"


def spell(tree: ast.expr) -> str:
    return ast.unparse(tree).replace(" and ", " & ").replace(" or ", " | ")


def names_in(tree: ast.expr) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)} - KEYWORDS


def conjuncts(tree: ast.expr) -> list[ast.expr]:
    if isinstance(tree, ast.BoolOp) and isinstance(tree.op, ast.And):
        return [part for value in tree.values for part in conjuncts(value)]
    return [tree]


def all_of(parts: list[ast.expr]) -> str:
    return spell(ast.BoolOp(ast.And(), parts) if len(parts) > 1 else parts[0]) if parts else ""


def scaled(tree: ast.expr, factor: float) -> ast.expr:
    number = ast.Constant(int(factor) if factor.is_integer() else factor)
    return tree if factor == 1 else ast.BinOp(number, ast.Mult(), tree)


def fractions_as_percent(threshold: ast.expr, in_percent: set[str]) -> ast.expr:
    """For thresholds that compare a metric with 0.2 where it is shown as 20%."""
    def rule(node: ast.expr) -> ast.expr | None:
        if not isinstance(node, ast.Compare) or not names_in(node.left) <= in_percent:
            return None
        return ast.Compare(node.left, node.ops, [parse(f"{100 * ast.literal_eval(node.comparators[0]):g}")])

    return rewrite(threshold, rule)


def share_parts(formulas: dict[str, ast.expr]) -> dict[str, ast.expr]:
    """Intel writes every formula out in full. A part that is another metric becomes that metric's name again."""
    known: dict[str, ast.expr] = {}
    wholes: dict[str, ast.expr] = {}
    for name, tree in formulas.items():
        percent = isinstance(tree, ast.BinOp) and isinstance(tree.op, ast.Mult) and spell(tree.left) == "100"
        wholes[name] = tree.right if percent and isinstance(tree, ast.BinOp) else tree
        if sum(each.startswith("{") for each in names_in(tree)) > 1:
            known.setdefault(spell(wholes[name]), parse(f"{name} / 100" if percent else name))

    def shortened(name: str) -> ast.expr:
        own = (formulas[name], wholes[name])
        return rewrite(formulas[name], lambda node: None if node in own else known.get(spell(node)))

    return {name: shortened(name) for name in formulas}
