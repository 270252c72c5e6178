"""Requests on their way to a worker. Arrays go beside the pickle, so a Gram matrix is read straight into place."""

import io
import pickle
from typing import IO, Any

import numpy as np


def write(request: dict[str, Any], stream: IO[bytes]) -> None:
    buffers: list[pickle.PickleBuffer] = []
    rest = pickle.dumps(request, 5, buffer_callback=buffers.append)
    pickle.dump((rest, [buffer.raw().nbytes for buffer in buffers]), stream)
    stream.writelines(buffer.raw() for buffer in buffers)
    stream.flush()


def read(stream: io.BufferedReader) -> dict[str, Any]:
    rest, sizes = pickle.load(stream)
    buffers = [np.empty(size, np.uint8).data for size in sizes]
    if [stream.readinto(buffer) for buffer in buffers] != sizes:
        raise EOFError("the request was cut short")
    return pickle.loads(rest, buffers=buffers)
