"""System checks for the parts of a model that would quietly fail on tokens."""

from collections.abc import Iterator
from typing import Any

from django.apps import apps
from django.core import checks
from django.core.checks import CheckMessage, Error
from django.db.models import UniqueConstraint


def check_field(field: Any) -> Iterator[CheckMessage]:
    meta = field.model._meta

    def error(number: int, message: str, hint: str) -> Error:
        return Error(message, hint, obj=field, id=f"chacha20blake3.E{number:03}")

    relations = (rel.field for rel in meta.get_fields(include_hidden=True) if hasattr(rel, "field"))
    if field in meta.pk_fields or any(
        field in getattr(relation, "foreign_related_fields", ()) for relation in relations
    ):
        yield error(
            1,
            "An encrypted field cannot be a primary key, or the target of a foreign key.",
            "What it stores changes with the key.",
        )
    if _is_unique(field) and (reason := field.encryption.why_unsearchable):
        yield error(2, "This encrypted field cannot be unique.", f"The reason is that {reason}.")
    for owner, expression in _expressions(meta):
        for name, *lookups in field.model._get_expr_references(expression):
            if name == field.name and lookups != ["isnull"]:
                yield error(
                    3,
                    f"'{owner}' computes with an encrypted field, and would see only tokens.",
                    "Name the field in `fields`, or test it with `__isnull`.",
                )
    orderings = *meta.ordering, *_as_list(meta.get_latest_by)
    if any(name in (field.name, f"-{field.name}") for name in orderings):
        yield error(4, "A model cannot be ordered by an encrypted field.", "Tokens have no order.")
    for page in _admin_pages(field.model):
        if field.name in (page.list_display if page.sortable_by is None else page.sortable_by):
            yield checks.Warning(
                f"{page} offers to sort by an encrypted field, and a click on its heading raises.",
                "Set `sortable_by` to the other columns.",
                obj=field,
                id="chacha20blake3.W001",
            )


def _admin_pages(model: Any) -> list[Any]:
    if not apps.is_installed("django.contrib.admin"):
        return []
    from django.contrib.admin.sites import all_sites

    return [site.get_model_admin(model) for site in all_sites if site.is_registered(model)]


def _is_unique(field: Any) -> bool:
    meta = field.model._meta
    groups = [
        *meta.unique_together,
        *(each.fields for each in meta.constraints if isinstance(each, UniqueConstraint)),
    ]
    by_date = field.unique_for_date or field.unique_for_month or field.unique_for_year
    return bool(field.unique or by_date or any(field.name in group for group in groups))


def _expressions(meta: Any) -> Iterator[tuple[str, Any]]:
    """Each expression that the model's table holds, with the name of its owner."""
    for owner in *meta.constraints, *meta.indexes:
        for expression in getattr(owner, "condition", None), *getattr(owner, "expressions", ()):
            yield owner.name, expression
    for field in meta.local_fields:
        if field.generated:
            yield field.name, field.expression


def _as_list(names: Any) -> list[Any]:
    return [names] if isinstance(names, str) else list(names or ())
