"""Compilation with numba: cached on disk, free of the GIL, and announced when it happens."""

import hashlib
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import caching, cgutils, event
from numba.extending import intrinsic


@cache
def _package_digest() -> bytes:
    files = sorted(Path(__file__).parents[1].rglob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files if file.is_file())).digest()


class _PackageCache(caching.FunctionCache):
    """Compiled code holds its callees and constants from other files, and numba watches only the function's own."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp(), _package_digest()
        self._cache_file = caching.IndexDataCacheFile(self.cache_path, self._impl.filename_base, stamp)


def compiled(function: Callable[..., Any]) -> Any:
    """Compile on first use. Arithmetic stays IEEE: double-double sums and infinite bounds rely on it."""
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    dispatcher = numba.jit(**options)(function)
    with suppress(RuntimeError):  # Neither the package's folder nor the user's cache folder is writable.
        dispatcher._cache = _PackageCache(function)
    return dispatcher


def read_only(array: np.ndarray) -> np.ndarray:
    """numba compiles once for writable arrays and again for others, so an array that may be either goes in as this."""
    view = array.view()
    view.flags.writeable = False
    return view


class _Notice(event.Listener):
    """numba raises this event only when its cache cannot serve."""

    given = False

    def on_start(self, started: event.Event) -> None:
        if not self.given and started.data["dispatcher"].py_func.__module__.startswith("solvers."):
            self.given = True
            print("mlverify: compiling the solver. This takes a few seconds, and is cached.", file=sys.stderr)

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _Notice())


def _bit_cast(source: Any, target: Any) -> Any:
    def cast(typing_context: Any, value: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return builder.bitcast(arguments[0], context.get_value_type(target))

        return target(source), emit

    return intrinsic(cast)


def _fused_multiply_add(typing_context: Any, a: Any, b: Any, c: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.fma(*arguments)

    return a(a, a, a), emit


def _prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = builder.module.declare_intrinsic("llvm.prefetch", [cgutils.voidptr_t], kind)
        builder.call(function, [address, *map(cgutils.int32_t, (0, 3, 1))])  # To read, into every cache, as data.
        return context.get_dummy_value()

    return types.void(array, types.int64), emit


prefetch: Any = intrinsic(_prefetch)
"""Ask for an entry of a flattened array ahead of its use. It is only a hint, so any index is safe."""
to_bits = _bit_cast(types.float64, types.int64)
from_bits = _bit_cast(types.int64, types.float64)
from_bits32 = _bit_cast(types.int32, types.float32)
fma: Any = intrinsic(_fused_multiply_add)
"""a·b + c with one rounding, in the type of a."""
