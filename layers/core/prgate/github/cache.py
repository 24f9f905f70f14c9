"""An in-memory cache for what never changes under its id, such as blobs and trees."""

import threading
from collections import OrderedDict
from collections.abc import Hashable
from typing import Any


class LruCache:
    """Keeps the most recently used values, up to about `capacity` bytes."""

    def __init__(self, capacity: int = 64 << 20) -> None:
        self._capacity = capacity
        self._used = 0
        self._values: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: Hashable) -> Any:
        with self._lock:
            if key not in self._values:
                return None
            self._values.move_to_end(key)
            return self._values[key][0]

    def put(self, key: Hashable, value: object, size: int) -> None:
        size += 300  # the key and the bookkeeping
        with self._lock:
            if key in self._values or size > self._capacity:
                return
            self._values[key] = (value, size)
            self._used += size
            while self._used > self._capacity:
                self._used -= self._values.popitem(last=False)[1][1]
