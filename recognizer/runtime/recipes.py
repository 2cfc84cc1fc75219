"""Sending an object that can't be pickled to other processes, as the call that builds it."""

import functools
import pickle
import threading
import uuid
from collections.abc import Callable
from typing import Any, Generic, NoReturn, TypeVar

from recognizer.errors import RecognizerError

T = TypeVar("T")


class Recipe(Generic[T]):
    """How to build an object. A process builds it once, however many tasks bring it.

    `built` is the object, if this process has it already.
    """

    def __init__(self, build: Callable[[], T], built: T | None = None) -> None:
        self._build, self._built = build, built
        self._token, self._lock = uuid.uuid4(), threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return _received, (self._pickled,)

    def get(self) -> T:
        with self._lock:
            if self._built is None:
                self._built = self._build()
            return self._built

    def reduced(self, finish: Callable[[Any], Any]) -> tuple[Any, ...]:
        """Return the object's `__reduce__`. `finish` makes each copy from the built object."""
        return _rebuilt, (self, finish)

    @functools.cached_property
    def _pickled(self) -> bytes:
        import cloudpickle

        return cloudpickle.dumps((self._token, self._build))


class _Failure:
    """Raises when it is used. An error while a task is unpickled would hang a `Pool`."""

    def __init__(self, error: RecognizerError) -> None:
        self._message = f"in another process: {error}"

    def __getattr__(self, name: str) -> Callable[..., NoReturn]:
        return self._fail

    def _fail(self, *_: object, **__: object) -> NoReturn:
        raise RecognizerError(self._message)


def _rebuilt(recipe: Recipe[Any], finish: Callable[[Any], Any]) -> Any:
    try:
        return finish(recipe.get())
    except RecognizerError as error:
        return _Failure(error)


@functools.lru_cache(4)
def _received(pickled: bytes) -> Recipe[Any]:
    return Recipe(pickle.loads(pickled)[1])
