"""A secret that can stand in `storage_options`."""

import uuid
from typing import Any

from .._native import Identity


class Secret:
    """Wraps a key, passphrase or identity, so that nothing prints it or hashes it into a name.

    Pickling it does include the secret: that is how a worker gets it.
    """

    def __init__(self, value: Any) -> None:
        self._value = _portable(value)
        self._token = uuid.uuid4().hex

    def __repr__(self) -> str:
        # Each `Secret` prints differently, because fsspec reuses a file system whose arguments
        # print the same.
        return f"<Secret {self._token}>"

    def __dask_tokenize__(self) -> str:
        return self._token


def _portable(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_portable(item) for item in value]
    if isinstance(value, Secret):
        return value._value
    return value.encode() if isinstance(value, Identity) else value
