"""Replies from student code. They are data only, bounded in size, and never trusted."""

import json
import math
import struct
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import IO, Any

import numpy as np
import sympy as sp

from grader.run.trees import MAX_BITS, MAX_DEPTH, Rebuilder, TooLarge, flatten
from grader.text import excerpt

MAX_REPLY = 2**21
MAX_ITEMS = 50_000
MAX_TEXT = 500
_LENGTH = struct.Struct("<I")


class Garbled(Exception):
    """A reply is not one that the grader's own code could have sent."""


@dataclass(frozen=True)
class Opaque:
    """A returned object that is not data."""

    type_name: str


def frame(message: bytes) -> bytes:
    return _LENGTH.pack(len(message)) + message


def read_frame(stream: IO[bytes], limit: float = MAX_REPLY) -> bytes:
    header = stream.read(_LENGTH.size)
    if len(header) < _LENGTH.size:
        raise EOFError
    (length,) = _LENGTH.unpack(header)
    if length > limit:
        raise Garbled
    message = stream.read(length)
    if len(message) < length:
        raise EOFError
    return message


class Encoder:
    """Builds one reply: JSON, followed by the bytes of the arrays that it mentions."""

    def __init__(self) -> None:
        self._arrays: list[bytes] = []
        self._items = 0

    def pack(self, message: object) -> bytes:
        reply = frame(json.dumps(message).encode()) + b"".join(self._arrays)
        if len(reply) > MAX_REPLY:
            raise TooLarge
        return reply

    def encode(self, value: Any, depth: int = 0) -> Any:
        self._items += 1
        if self._items > MAX_ITEMS or depth > MAX_DEPTH:
            raise TooLarge
        if isinstance(value, np.ndarray):
            if value.dtype.kind in "fiu" and value.ndim:
                return self._array(value)
            return self.encode(value.tolist(), depth + 1)
        if isinstance(value, float | np.floating | Decimal):
            return float(value)
        if value is None or isinstance(value, bool | np.bool_):
            return None if value is None else bool(value)
        if isinstance(value, int | np.integer):
            if int(value).bit_length() > MAX_BITS:
                raise TooLarge
            return int(value)
        if isinstance(value, str):
            return value[:MAX_TEXT]
        if isinstance(value, list | tuple | deque):
            return self._sequence(value, depth)
        if isinstance(value, set | frozenset):
            return ["set", [self.encode(item, depth + 1) for item in value]]
        if isinstance(value, Mapping):
            return ["dict", [[self.encode(part, depth + 1) for part in item] for item in value.items()]]
        if isinstance(value, sp.Basic | sp.MatrixBase | Fraction):
            return ["expression", flatten(sp.Rational(value) if isinstance(value, Fraction) else value)]
        if hasattr(type(value), "_mpf_"):
            return float(value)
        return ["opaque", type(value).__name__]

    def _array(self, array: np.ndarray[Any, Any]) -> Any:
        if array.size * 8 > MAX_REPLY:
            raise TooLarge
        self._arrays.append(np.asarray(array, "<f8").tobytes())
        return ["array", array.shape]

    def _sequence(self, items: Any, depth: int) -> Any:
        if len(items) > MAX_ITEMS:
            raise TooLarge
        # A long path goes as one array. Short sequences keep each item's own type.
        if len(items) > 8 and isinstance(items[-1], float | np.ndarray | list):
            try:
                array = np.array(items)
            except ValueError:
                pass
            else:
                if array.dtype.kind == "f":
                    return self._array(array)
        return ["list", [self.encode(item, depth + 1) for item in items]]


class Decoder:
    """Reads one reply. Whatever the bytes, it gives plain values or raises Garbled or TooLarge."""

    def __init__(self, reply: bytes, vocabulary: Mapping[str, Any]) -> None:
        try:
            end = _LENGTH.size + _LENGTH.unpack_from(reply)[0]
            self.message: Any = json.loads(reply[_LENGTH.size : end])
        except (struct.error, ValueError, RecursionError) as error:
            raise Garbled from error
        self._reply, self._offset, self._items = reply, end, 0
        self._rebuild = Rebuilder(vocabulary)

    def decode(self, data: Any) -> Any:
        try:
            return self._decode(data, 0)
        except TooLarge:
            raise
        except (MemoryError, RecursionError) as error:
            raise TooLarge from error
        except Exception as error:  # SymPy's constructors raise all kinds.
            raise Garbled from error

    def _decode(self, data: Any, depth: int) -> Any:
        self._items += 1
        if self._items > MAX_ITEMS or depth > MAX_DEPTH:
            raise TooLarge
        match data:
            case ["array", list(shape)] if 1 <= len(shape) <= 8 and all(0 <= n <= MAX_REPLY for n in shape):
                array = np.frombuffer(self._reply, "<f8", math.prod(shape), self._offset)
                self._offset += array.nbytes
                return array.reshape(shape) if array.size else np.empty(0)
            case int() if data.bit_length() > MAX_BITS:
                raise TooLarge
            case None | float() | int():
                return data
            case str():
                return excerpt(data)
            case ["list", list(items)]:
                return [self._decode(item, depth + 1) for item in items]
            case ["set", list(items)]:
                return frozenset(self._hashable(item, depth) for item in items)
            case ["dict", list(items)]:
                return {self._hashable(key, depth): self._decode(value, depth + 1) for key, value in items}
            case ["expression", tree]:
                return self._rebuild(tree)
            case ["opaque", str(name)]:
                return Opaque(excerpt(name, 60))
        raise ValueError("not an encoded value")

    def _hashable(self, data: Any, depth: int) -> Any:
        value = self._decode(data, depth + 1)
        return Opaque("tuple") if isinstance(value, list | dict | np.ndarray) else value
