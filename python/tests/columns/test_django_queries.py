"""A filter finds the right rows or raises, and no expression stores plaintext."""

import pytest
from clinic.models import Legacy, Patient, Visit
from column_support import BOTH
from django.core.exceptions import FieldError
from django.db.models import (
    Case,
    Count,
    Exists,
    F,
    Max,
    OuterRef,
    Prefetch,
    Q,
    Subquery,
    TextField,
    Value,
    When,
)
from django.db.models.expressions import RawSQL
from django.db.models.functions import Cast, Coalesce, Concat, Length, Lower
from django.db.models.lookups import Exact
from django.test import override_settings

patients = Patient.objects


@pytest.fixture(autouse=True)
def rows_under_two_keys(db):
    Visit.objects.create(patient=patients.create(name="ann", email="a", notes="n"), code="x")
    with override_settings(CHACHA20BLAKE3_KEYS=BOTH):
        patients.create(name="bob", email="b")
        patients.create(name="nil")
        yield


@pytest.mark.parametrize(
    ("condition", "names"),
    [
        (Q(email="a"), "ann"),
        (Q(email=Value("b")), "bob"),
        (Q(email="A"), ""),
        (~Q(email="a"), "bob nil"),
        (Q(email__in=["a", "b", "c", None]), "ann bob"),
        (~Q(email__in={"a", "b"}), "nil"),
        (Q(email__in=[]), ""),
        (Q(email=None), "nil"),
        (Q(notes=None), "bob nil"),
        (Q(notes__isnull=False), "ann"),
        (Q(visit__code="x"), "ann"),
        (~Q(visit__code="x"), "bob nil"),
        (Exists(Visit.objects.filter(patient=OuterRef("pk"), code="x")), "ann"),
        (Exists(Visit.objects.filter(patient=OuterRef("pk")).values("code")), "ann"),
        (Q(pk__in=patients.filter(email="b")), "bob"),
    ],
)
def test_searches_find_rows_under_every_key(condition, names):
    assert sorted(patient.name for patient in patients.filter(condition)) == names.split()


def test_other_ways_to_read():
    assert patients.in_bulk(["a", "b"], field_name="email")["a"].name == "ann"
    assert Visit.objects.select_related("patient").get(patient__email="a").patient.notes == "n"
    assert patients.defer("notes").get(email="a").notes == "n"
    assert patients.annotate(copy=F("email")).get(copy="a").copy == "a"
    assert patients.aggregate(n=Count("email"), a=Count("pk", Q(email="a"))) == {"n": 2, "a": 1}
    code = Subquery(Visit.objects.filter(patient=OuterRef("pk")).values("code")[:1])
    assert patients.annotate(code=code).get(code="x").code == "x"
    assert patients.distinct()[:2].count() == 2
    assert patients.values("email").distinct().count() == 3
    assert (patients.filter(email="a") | patients.filter(email="b")).count() == 2
    first_visit = Prefetch("visit_set", Visit.objects.order_by("pk")[:1], to_attr="first")
    assert patients.prefetch_related(first_visit).get(email="a").first[0].code == "x"
    assert patients.raw("SELECT * FROM clinic_patient ORDER BY id")[0].notes == "n"
    emails = patients.values_list("email", flat=True)
    assert sorted(emails.filter(email="a").union(emails.filter(email="b"))) == ["a", "b"]
    assert patients.update_or_create(email="a", defaults={"notes": "m"})[1] is False
    assert patients.filter(email="a").delete()[0] == 2


REFUSED = {
    **{
        lookup: lambda lookup=lookup: patients.filter(**{lookup: "a"})
        for lookup in [
            *(f"email__{name}" for name in ("iexact", "contains", "gt", "range", "regex")),
            *("notes", "notes__in", "chart", "chart__key", "chart__has_key", "visit__code__lt"),
        ]
    },
    "Fernet column": lambda: Legacy.objects.filter(notes="a"),
    "JSON key": lambda: patients.values("chart__key"),
    "column": lambda: patients.filter(email=F("name")),
    "column, reversed": lambda: patients.filter(name=F("email")),
    "column in a list": lambda: patients.filter(email__in=["a", F("name")]),
    "column in a list, reversed": lambda: patients.filter(name__in=["a", F("email")]),
    "subquery": lambda: patients.filter(email__in=patients.values("email")),
    "subquery, reversed": lambda: patients.filter(name__in=patients.values("email")).values("pk"),
    "outer column": lambda: patients.filter(Exists(patients.filter(name=OuterRef("email")))),
    "lookup class": lambda: patients.filter(Exact(F("email"), "a")),
    "lower": lambda: patients.alias(x=Lower("email")).filter(x="a"),
    "length": lambda: patients.alias(x=Length("email")).filter(x=1).count(),
    "cast": lambda: patients.alias(x=Cast("email", TextField())).filter(x="a").delete(),
    "slice": lambda: patients.annotate(x=F("email")[:1]),
    "max": lambda: patients.aggregate(Max("email")),
    "max of a slice": lambda: patients.all()[:2].aggregate(Max("email")),
    "count distinct": lambda: patients.aggregate(Count("notes", distinct=True)),
}


@pytest.mark.parametrize("query", REFUSED.values(), ids=REFUSED)
def test_what_cannot_work_on_tokens_raises(query):
    with pytest.raises(FieldError, match=r"is encrypted|cannot be searched|Join on 'chart' not"):
        list(query())


@pytest.mark.parametrize(
    ("value", "result"),
    [
        (Value("v"), "v"),
        (Value(None), None),
        (F("notes"), "n"),
        (Coalesce("old_notes", Value("v"), output_field=TextField()), "v"),
        (Case(When(email="a", then=Value("yes")), default=Value("no")), "yes"),
    ],
)
def test_an_assigned_choice_of_values_is_sealed(value, result):
    patients.update(old_notes=value)
    assert patients.get(email="a").old_notes == result


@pytest.mark.parametrize(
    "value",
    [
        F("name"),
        F("email"),
        Lower(Value("V")),
        Concat("notes", Value("v"), output_field=TextField()),
        Cast("name", Patient._meta.get_field("notes")),
        Case(When(name="ann", then=F("name"))),
        RawSQL("'v'", []),
        Subquery(patients.values("name")[:1]),
    ],
    ids=lambda value: type(value).__name__,
)
def test_any_other_assigned_expression_raises(value):
    ann = patients.get(email="a")
    ann.notes = value
    for write in (
        lambda: patients.update(notes=value),
        lambda: patients.bulk_update([ann], ["notes"]),
        ann.save,
    ):
        with pytest.raises(FieldError, match="is encrypted"):
            write()
    assert patients.get(email="a").notes == "n"


def test_an_inserted_expression_is_sealed_or_raises():
    assert patients.get(pk=patients.create(notes=Value("v")).pk).notes == "v"
    with pytest.raises(FieldError, match="is encrypted"):
        patients.bulk_create([Patient(notes=Lower(Value("V"))), Patient()])


def test_tokens_are_not_copied_to_a_plain_column():
    with pytest.raises(FieldError, match="is encrypted"):
        patients.update(name=F("email"))
