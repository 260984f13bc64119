"""Work that several tasks need is done once, and kept with the sentence or the report that it is about."""

from collections.abc import Callable
from functools import wraps
from typing import Any, Protocol, TypeVar


class _Keeper(Protocol):
    memo: dict[Any, Any]


K = TypeVar("K", bound=_Keeper)
T = TypeVar("T")


def once(derive: Callable[[K], T]) -> Callable[[K], T]:
    """Keep a function's result in the `memo` of its `Parse` or `Document`. The result is shared: do not change it."""

    @wraps(derive)
    def kept(keeper: K) -> T:
        result: T | None = keeper.memo.get(derive)
        if result is None:
            result = keeper.memo[derive] = derive(keeper)
        return result

    return kept
