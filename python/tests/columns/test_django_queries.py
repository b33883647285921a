"""A filter finds the right rows or raises, and no expression stores plaintext."""

import pytest
from clinic.models import Booking, Inpatient, Legacy, Patient, Visit
from column_support import BOTH
from django.contrib.postgres.expressions import ArraySubquery
from django.core.exceptions import FieldError
from django.db.models import (
    Case,
    Count,
    Exists,
    F,
    FilteredRelation,
    Max,
    OuterRef,
    Prefetch,
    Q,
    Subquery,
    TextField,
    Value,
    When,
    Window,
)
from django.db.models.expressions import RawSQL
from django.db.models.functions import Cast, Coalesce, Concat, Length, Lower, Rank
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
    assert (patients.filter(email="a") | patients.filter(email="b")).count() == 2
    first_visit = Prefetch("visit_set", Visit.objects.order_by("pk")[:1], to_attr="first")
    assert patients.prefetch_related(first_visit).get(email="a").first[0].code == "x"
    assert patients.raw("SELECT * FROM clinic_patient ORDER BY id")[0].notes == "n"
    emails = patients.values_list("email", flat=True)
    assert sorted(emails.filter(email="a").union(emails.filter(email="b"), all=True)) == ["a", "b"]
    assert patients.update_or_create(email="a", defaults={"notes": "m"})[1] is False
    assert patients.filter(email="a").delete()[0] == 2


def test_many_rows_come_back_each_with_its_own_values():
    rows = [(f"e{n}", None if n % 3 else f"n{n}", [n] if n > 120 else None) for n in range(250)]
    patients.bulk_create(Patient(name="many", email=e, notes=n, chart=c) for e, n, c in rows)
    many = patients.filter(name="many").order_by("pk")
    assert list(many.values_list("email", "notes", "chart")) == rows
    # Django converts a boolean itself on SQLite.
    flagged = many.annotate(flag=Q(notes__isnull=True)).iterator(chunk_size=7)
    assert [(x.email, x.flag is True) for x in flagged] == [(e, n is None) for e, n, _ in rows]


def test_rows_that_a_key_tells_apart_can_be_grouped():
    Inpatient.objects.create(email="c", ward="w")
    Booking.objects.create(day=1, room=1, notes="n")
    visits = Visit.objects
    for rows, count in [
        (patients.annotate(n=Count("visit")).order_by("n", "-name"), 4),
        (patients.annotate(n=Count("visit")).values("email", "n"), 4),
        (patients.annotate(code=FIRST_CODE, n=Count("visit")), 4),
        (patients.values("pk", "email").distinct(), 4),
        (patients.filter(email="a").union(patients.all()).order_by("name"), 4),
        (patients.order_by(Case(When(email="a", then=0), default=1), "?"), 4),
        (visits.annotate(email=F("patient__email")).distinct(), 1),
        (visits.select_related("patient").distinct().order_by("patient"), 1),
        (visits.values("patient", "patient__email").annotate(n=Count("pk")), 1),
        (Inpatient.objects.annotate(n=Count("visit")).distinct().values("pk", "email", "ward"), 1),
        (Booking.objects.values("pk", "notes").distinct(), 1),
    ]:
        assert (rows.count(), rows.exists(), len(rows)) == (count, True, count)


FIRST_CODE = Subquery(Visit.objects.filter(patient=OuterRef("pk")).values("code")[:1])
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
    "one-row subquery": lambda: patients.filter(name=FIRST_CODE).values("pk"),
    "array": lambda: patients.values(codes=ArraySubquery(Visit.objects.values("code"))),
    "order": lambda: patients.order_by("name", "-email"),
    "order, not selected": lambda: patients.order_by("visit__code").values("pk"),
    "order by function": lambda: patients.order_by(Lower("email").desc()),
    "order by alias": lambda: patients.annotate(x=F("email")).order_by("x"),
    "order by subquery": lambda: patients.order_by(FIRST_CODE).values("pk"),
    "latest": lambda: patients.latest("email"),
    "window": lambda: patients.annotate(x=Window(Rank(), order_by="email")),
    "distinct": lambda: patients.values("email").distinct(),
    "distinct, counted": lambda: patients.values("notes").distinct().count(),
    "distinct, another key": lambda: patients.values("pk", "visit__code").distinct(),
    "distinct on": lambda: patients.distinct("email"),
    "group": lambda: patients.values("email").annotate(n=Count("pk")),
    "group, not selected": lambda: patients.values("email").annotate(n=Count("pk")).values("n"),
    "union": lambda: patients.union(patients.all()).values("email"),
    "union with a plain field": lambda: patients.values("name").union(
        patients.values("email"), all=True
    ),
    "join": lambda: patients.alias(
        v=FilteredRelation("visit", condition=Q(name=F("visit__code")))
    ).filter(v__isnull=False),
    "intersection": lambda: patients.values("name").intersection(patients.values("email")),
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
    Inpatient.objects.create(email="c")
    for write in (
        lambda: patients.update(name=F("email")),
        lambda: patients.update(name=FIRST_CODE),
        lambda: Inpatient.objects.update(name=F("email")),
        lambda: patients.create(name=Subquery(Visit.objects.values("code")[:1])),
    ):
        with pytest.raises(FieldError, match="is encrypted"):
            write()
