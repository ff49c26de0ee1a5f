"""Settings as plain data, whichever format they came from."""

from typing import Any

type Route = tuple[str | int, ...]  # names in objects and positions in lists

MISSING: Any = object()


def at(tree: Any, route: Route) -> Any:
    for part in route:
        in_object = isinstance(tree, dict) and part in tree
        in_list = isinstance(tree, list) and isinstance(part, int) and part < len(tree)
        if not (in_object or in_list):
            return MISSING
        tree = tree[part]
    return tree


def matching(tree: Any, pattern: Route) -> list[Route]:
    """In a pattern, `*` is any name or position."""
    routes: list[Route] = [()]
    for part in pattern:
        routes = [
            (*route, name) for route in routes for name in names_in(at(tree, route)) if part in ("*", name)
        ]
    return routes


def names_in(branch: Any) -> list[str | int]:
    if isinstance(branch, list):
        return list(range(len(branch)))
    return list(branch) if isinstance(branch, dict) else []


def leaves(tree: Any, route: Route = ()) -> list[tuple[Route, Any]]:
    if not isinstance(tree, dict | list):
        return [(route, tree)]
    return [leaf for name in names_in(tree) for leaf in leaves(at(tree, (name,)), (*route, name))]


def wrapped(route: Route, value: Any) -> Any:
    """The value inside new parents: `("a", 0)` and 1 give `{"a": [1]}`."""
    for part in reversed(route):
        value = [value] if isinstance(part, int) else {part: value}
    return value


def changed(tree: Any, route: Route, value: Any) -> Any:
    """A copy with that value, or without one if it is MISSING. The route's parent must exist."""
    if not route:
        return value
    name, inner = route[0], changed(at(tree, route[:1]), route[1:], value)
    if isinstance(name, int):
        return [*tree[:name], *([] if inner is MISSING else [inner]), *tree[name + 1 :]]
    return {key: each for key, each in (tree | {name: inner}).items() if each is not MISSING}


def same(one: Any, other: Any) -> bool:
    """YAML reads an emptied section as null, and TOML as absent, so empty things do not count."""

    def filled(tree: Any) -> dict[Route, str]:
        return {route: repr(value) for route, value in leaves(tree) if value is not None}

    return filled(one) == filled(other)
