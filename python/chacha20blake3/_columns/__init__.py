"""What the Django and SQLAlchemy adapters share. It imports neither framework."""

from .column import BINARY, TEXT, Codec, Column, Fernet, json_codec
from .reseal import BATCH_SIZE, Change, Collision, Report, Unreadable, reseal_table

__all__ = [
    "BATCH_SIZE",
    "BINARY",
    "TEXT",
    "Change",
    "Codec",
    "Collision",
    "Column",
    "Fernet",
    "Report",
    "Unreadable",
    "json_codec",
    "reseal_table",
]
