"""An encrypted column type for SQLAlchemy 2, and the call that reseals a table.

Importing this adds two listeners to every engine. One refuses a statement that would misuse an
encrypted column, and the other keeps plain values out of error messages.
"""

from sqlalchemy import Engine, event

from .._columns import Collision, Report, Unreadable
from ._guard import check_execution, hide_plain_parameters
from ._reseal import reseal
from ._type import Encrypted

event.listen(Engine, "before_cursor_execute", check_execution)
event.listen(Engine, "handle_error", hide_plain_parameters)

__all__ = ["Collision", "Encrypted", "Report", "Unreadable", "reseal"]
