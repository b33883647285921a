"""The chained fsspec protocol `ccb3::`, which encrypts the files of any other file system."""

from ._filesystem import EncryptedFileSystem
from ._secret import Secret

__all__ = ["EncryptedFileSystem", "Secret"]
