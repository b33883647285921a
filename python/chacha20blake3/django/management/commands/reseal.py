"""`manage.py reseal` brings encrypted fields under the current key."""

from collections.abc import Sequence
from typing import Any

from django.apps import apps
from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db import IntegrityError, connections, router, transaction
from django.db.models import Model, QuerySet
from django.db.models.lookups import Exact

from ...._columns import BATCH_SIZE, Change, Column, Report, reseal_table
from ..._queries import Stored, Token, encryption_of


class Command(BaseCommand):
    help = "Seals every encrypted value under the current key. It is safe to stop and run again."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "labels", nargs="*", metavar="app_label[.Model]", help="The default is every model."
        )
        parser.add_argument(
            "--batch-size", type=int, default=BATCH_SIZE, help="Rows in each transaction."
        )
        parser.add_argument(
            "--database", choices=tuple(connections), help="The default is each model's own."
        )

    def handle(self, *args: Any, **options: Any) -> None:
        if options["batch_size"] < 1:
            raise CommandError("--batch-size must be at least 1.")
        tables = [ModelTable(model, options["database"]) for model in _models(options["labels"])]
        if not tables:
            raise CommandError("These models have no encrypted fields.")
        reports = [
            self.reseal(each, options["batch_size"], options["verbosity"]) for each in tables
        ]
        if not all(report.complete for report in reports):
            raise CommandError(
                "Some values were not resealed. Keep the old keys, correct any rows that are "
                "listed above, and run this again."
            )

    def reseal(self, table: "ModelTable", batch_size: int, verbosity: int) -> Report:
        def show(report: Report) -> None:
            if verbosity:
                self.stdout.write(f"{table.name}: {report}")
                self.stdout.flush()

        report = Report()
        reseal_table(table, report, batch_size, show)
        if not report.rows:
            show(report)
        for name, column, key, others in report.collisions:
            self.stderr.write(f"{name}.{column}: row {key!r} has the same value as {others!r}")
        for name, column, key, reason in report.unreadable:
            self.stderr.write(f"{name}.{column}: row {key!r}: {reason}")
        return report


def _models(labels: Sequence[str]) -> list[type[Model]]:
    """The models whose own tables hold the encrypted fields, which a proxy or a child inherits."""
    named = [] if labels else list(apps.get_models())
    for label in labels:
        try:
            named += [apps.get_model(label)] if "." in label else _app_models(label)
        except (LookupError, ValueError) as error:
            raise CommandError(f"{label}: {error}") from None
    fields = (field for model in named for field in model._meta.concrete_fields)
    return list(dict.fromkeys(field.model for field in fields if encryption_of(field)))


def _app_models(label: str) -> list[type[Model]]:
    return list(apps.get_app_config(label).get_models())


class ModelTable:
    integrity_error: type[Exception] = IntegrityError

    def __init__(self, model: type[Model], database: str | None) -> None:
        self.name = model._meta.label
        self.columns: dict[str, Column] = {
            field.name: encryption
            for field in model._meta.local_concrete_fields
            if (encryption := encryption_of(field))
        }
        self.database = database or router.db_for_write(model)
        # Not through a manager, which might hide rows.
        self.rows: QuerySet[Any] = QuerySet(model, using=self.database).order_by("pk")

    def read(self, after: Any, limit: int) -> Sequence[Sequence[Any]]:
        rows = self.rows if after is None else self.rows.filter(pk__gt=after)
        return list(rows.values_list("pk", *map(Stored, self.columns))[:limit])

    def write(self, changes: Sequence[Change]) -> int:
        with transaction.atomic(self.database):
            return sum(
                self.storing(column, old).filter(pk=key).update(**{column: Token(new)})
                for key, column, old, new in changes
            )

    def holders(self, column: str, token: str, limit: int) -> list[Any]:
        return list(self.storing(column, token).values_list("pk", flat=True)[:limit])

    def storing(self, column: str, stored: str) -> QuerySet[Any]:
        return self.rows.filter(Exact(Stored(column), stored))
