"""An encrypted column type for SQLAlchemy 2, and the call that reseals a table.

Importing this adds one listener to every engine, which refuses a statement that would misuse an
encrypted column.
"""

from sqlalchemy import Engine, event

from .._columns import Collision, Report, Unreadable
from ._guard import check_execution
from ._reseal import reseal
from ._type import Encrypted

event.listen(Engine, "before_cursor_execute", check_execution)

__all__ = ["Collision", "Encrypted", "Report", "Unreadable", "reseal"]
