"""Values, forms, the admin, fixtures, settings, checks and migrations."""

import io
import pickle
from datetime import date

import pytest
from clinic.models import Legacy, Patient, Visit
from column_support import BOTH, DAMAGED, FERNET, NEW, OLD, TEXTS, fernet, opened
from django.apps import apps
from django.contrib import admin
from django.contrib.auth.models import User
from django.contrib.messages.storage import default_storage
from django.core.exceptions import ImproperlyConfigured, ValidationError
from django.core.management import call_command
from django.db import IntegrityError, migrations, models
from django.db.migrations.state import ProjectState
from django.db.migrations.writer import MigrationWriter
from django.db.models.functions import Lower
from django.forms import modelform_factory
from django.test import RequestFactory, override_settings
from django.test.utils import isolate_apps
from django.urls import reverse
from django.utils.translation import gettext_lazy

from chacha20blake3 import DecryptionError
from chacha20blake3.django import EncryptedBinaryField, EncryptedJSONField, EncryptedTextField


def sql(db, statement, *parameters):
    with db.cursor() as cursor:
        cursor.execute(statement, parameters)
        return cursor.fetchall() if cursor.description else None


def test_text_comes_back_equal_and_is_stored_as_a_token_of_its_utf8(db):
    for text in TEXTS:
        pk = Patient.objects.create(email=text, notes=text).pk
        assert Patient.objects.values_list("pk", "email", "notes").get(email=text) == (
            pk,
            text,
            text,
        )
        [(email, notes)] = sql(db, "SELECT email, notes FROM clinic_patient WHERE id = %s", pk)
        assert opened(email, aad=b"email") == opened(notes) == text.encode()


def test_null_stays_null(db):
    Patient.objects.create()
    assert sql(db, "SELECT email, notes, scan, chart FROM clinic_patient") == [(None,) * 4]
    assert Patient.objects.values_list("email", "notes", "scan", "chart").get() == (None,) * 4


def test_binary(db):
    for data in b"", bytearray(range(256)), memoryview(b"\xff"):
        Patient.objects.create(scan=data)
        assert Patient.objects.get(scan=data).scan == data
    with pytest.raises(TypeError):
        Patient.objects.create(scan=5)


def test_json(db):
    for value in {"é": [1, 2.5, None]}, [], "", "[1]", 0, False, "\ud800":
        loaded = Patient.objects.get(pk=Patient.objects.create(chart=value).pk).chart
        assert (loaded, type(loaded)) == (value, type(value))
    for value, data in (
        ({"é": date(2020, 1, 2)}, '{"é":"2020-01-02"}'),
        (models.Value(None, models.JSONField()), "null"),
    ):
        Patient.objects.update(chart=value)
        assert opened(sql(db, "SELECT chart FROM clinic_patient")[0][0]).decode() == data


def test_bulk_writes(db):
    patients = Patient.objects.bulk_create(Patient(email=text) for text in TEXTS)
    for patient in patients[1:]:
        patient.notes, patient.scan = patient.email, patient.email.encode()
        patient.chart = [patient.email]
    Patient.objects.bulk_update(patients, ["notes", "scan", "chart"])
    assert list(Patient.objects.order_by("pk").values_list("notes", "scan", "chart")) == [
        (None, None, None),
        *((text, text.encode(), [text]) for text in TEXTS[1:]),
    ]
    assert Patient.objects.filter(chart=None).count() == 1
    Patient.objects.bulk_create(
        [Patient(email="Zoë", notes=gettext_lazy("again"))],
        update_conflicts=True,
        unique_fields=["email"],
        update_fields=["notes"],
    )
    assert Patient.objects.get(email="Zoë").notes == "again"


def test_uniqueness_is_validated_under_every_key(db):
    ann = Patient.objects.create(email="ann")
    Visit.objects.create(patient=ann, code="x")
    with pytest.raises(IntegrityError):
        Patient.objects.create(email="ann")
    with override_settings(CHACHA20BLAKE3_KEYS=BOTH):
        assert Patient.objects.get_or_create(email="ann") == (ann, False)
        with pytest.raises(ValidationError, match="already exists"):
            Patient(email="ann").validate_unique()
        with pytest.raises(ValidationError, match="one_code"):
            Visit(patient=ann, code="x").validate_constraints()
        Visit(patient=ann, code="y").validate_constraints()
        ann.validate_unique()


def test_forms(db):
    form = modelform_factory(Patient, fields=["email", "chart"])
    patient = form({"email": "ann", "chart": '{"a": 1}'}).save()
    assert ">\nann<" in str(form(instance=Patient.objects.get(pk=patient.pk)))
    assert set(form({"email": "ann", "chart": "{"}).errors) == {"email", "chart"}


def test_the_admin_adds_shows_and_searches(db):
    user, _ = User.objects.get_or_create(username="root", is_superuser=True, is_staff=True)
    reverse("admin:index")
    site = admin.site.get_model_admin(Patient)

    def request(method, **data):
        made = getattr(RequestFactory(), method)("/", data)
        made.user, made._dont_enforce_csrf_checks = user, True
        made._messages = default_storage(made)
        return made

    for email in "ann@x.org", "bob@x.org":
        assert site.add_view(request("post", email=email, chart="[7]")).status_code == 302
    page = site.changelist_view(request("get", q="ann@x.org", o="1")).rendered_content
    assert 'field-email">ann@x.org<' in page
    assert 'field-chart">[7]<' in page
    assert "bob@x.org" not in page
    pk = str(Patient.objects.get(email="bob@x.org").pk)
    assert "bob@x.org</textarea>" in site.change_view(request("get"), pk).rendered_content


def test_an_admin_page_that_offers_to_sort_by_tokens_is_reported():
    site = admin.AdminSite(name="other")
    site.register(Patient, list_display=["id", "email"])
    email = Patient._meta.get_field("email")
    assert [message.id for message in email.check()] == ["chacha20blake3.W001"]
    site.get_model_admin(Patient).sortable_by = ["id"]
    assert email.check() == []


@pytest.mark.parametrize("kind", ["json", "xml"])
def test_a_dump_loads_under_another_key(db, kind, tmp_path):
    values = {"email": "Zoë", "notes": None, "scan": b"\0\xff", "chart": {"a": ["b"]}}
    Patient.objects.create(**values)
    options = {"database": db.alias, "verbosity": 0}
    call_command(
        "dumpdata", "clinic.Patient", format=kind, output=tmp_path / f"d.{kind}", **options
    )
    Patient.objects.all().delete()
    with override_settings(CHACHA20BLAKE3_KEYS=NEW):
        call_command("loaddata", tmp_path / f"d.{kind}", **options)
        assert Patient.objects.values(*values).get(email="Zoë") == values


@pytest.mark.parametrize("stored", DAMAGED.values(), ids=DAMAGED)
def test_a_value_that_does_not_open_raises_even_in_a_migration(db, stored):
    sql(db, "INSERT INTO clinic_legacy (email, notes, chart) VALUES (%s, %s, %s)", *[stored] * 3)
    for name in "email", "notes", "chart":
        with pytest.raises(DecryptionError):
            Legacy.objects.values(name).get()


def test_older_values_are_read_only_where_asked(db):
    insert = "INSERT INTO clinic_legacy (email, notes, chart) VALUES (%s, %s, %s)"
    sql(db, insert, "ann", fernet("é".encode()), '{"a": 1}')
    assert Legacy.objects.values_list().get(email="ann")[1:] == ("ann", "é", {"a": 1})
    sql(db, "UPDATE clinic_legacy SET email = notes, notes = email")
    for name, hint in ("email", "read_fernet"), ("notes", "read_plaintext"):
        with pytest.raises(DecryptionError, match=hint):
            Legacy.objects.values(name).get()


@pytest.mark.parametrize("keys", [None, "", OLD[:-1]])
def test_keys_are_needed_only_at_first_use(db, keys):
    with override_settings(CHACHA20BLAKE3_KEYS=keys):
        assert not apps.get_model("clinic.Patient").check()
        call_command("makemigrations", "clinic", dry_run=True, verbosity=3, stdout=io.StringIO())
        query = Patient.objects.filter(email="ann")
        with pytest.raises(ImproperlyConfigured, match="CHACHA20BLAKE3_KEYS") as raised:
            query.count()
    assert OLD[12:-1] not in str(raised.value)


def test_a_pickled_query_runs(db):
    ann = Patient.objects.create(email="ann")
    patients = Patient.objects.all()
    patients.query = pickle.loads(pickle.dumps(Patient.objects.filter(email="ann").query))
    assert list(patients) == [ann]


def test_a_migration_names_the_public_field_and_its_options():
    text, imports = MigrationWriter.serialize(EncryptedTextField(aad="a", read_fernet=True))
    assert text == "chacha20blake3.django.EncryptedTextField(aad='a', read_fernet=True)"
    assert imports == {"import chacha20blake3.django"}


def test_migrations_convert_columns_and_seal_their_defaults(db):
    state = ProjectState()

    def apply(*operations):
        nonlocal state
        migration = migrations.Migration("step", "steps")
        migration.operations = operations
        with db.schema_editor() as editor:
            state = migration.apply(state, editor)

    plain = [("id", models.AutoField(primary_key=True)), ("late", models.TextField(null=True))]
    plain += [("email", models.EmailField(unique=True)), ("chart", models.JSONField())]
    apply(migrations.CreateModel("Row", plain))
    state.apps.get_model("steps.Row").objects.create(email="ann", chart={"a": "é"})
    email = EncryptedTextField(deterministic=True, read_plaintext=True, unique=True)
    apply(
        migrations.AlterField("Row", "email", email),
        migrations.AlterField("Row", "chart", EncryptedJSONField(read_plaintext=True)),
        migrations.AlterField("Row", "late", EncryptedTextField(default="late")),
        migrations.AddField("Row", "text", EncryptedTextField(default="text")),
        migrations.AddField("Row", "blank", EncryptedTextField(blank=True)),
        migrations.AddField("Row", "data", EncryptedBinaryField(blank=True)),
        migrations.AddField("Row", "json", EncryptedJSONField(default=dict)),
    )
    [stored] = sql(db, "SELECT late, text, blank, data, json FROM steps_row")
    assert list(map(opened, stored)) == [b"late", b"text", b"", b"", b"{}"]
    rows = state.apps.get_model("steps.Row").objects
    rows.get(email="ann").save()
    assert rows.get(email="ann").chart == {"a": "é"}
    apply(migrations.DeleteModel("Row"))


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        (EncryptedTextField, {"db_default": "x"}, "db_default"),
        (EncryptedTextField, {"read_fernet": FERNET}, "True or False"),
        (EncryptedJSONField, {"deterministic": True}, "cannot be deterministic"),
        (EncryptedBinaryField, {"read_plaintext": True}, "cannot use read_plaintext"),
    ],
)
def test_options_that_cannot_work_are_refused(kind, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        kind(**options)


@pytest.mark.parametrize(
    ("options", "meta", "number"),
    [
        ({"deterministic": True, "primary_key": True}, {}, 1),
        ({"unique": True}, {}, 2),
        ({"deterministic": True, "read_fernet": True, "unique": True}, {}, 2),
        ({}, {"unique_together": [("id", "a")]}, 2),
        ({}, {"constraints": [models.UniqueConstraint(fields=["a"], name="c")]}, 2),
        ({}, {"constraints": [models.UniqueConstraint(Lower("a"), name="c")]}, 3),
        ({}, {"constraints": [models.CheckConstraint(condition=~models.Q(a=""), name="c")]}, 3),
        ({}, {"indexes": [models.Index(Lower("a"), name="c")]}, 3),
        ({}, {"ordering": ["-a"]}, 4),
    ],
)
def test_system_checks(options, meta, number):
    with isolate_apps("clinic"):
        body = {"a": EncryptedTextField(**options), "Meta": type("Meta", (), meta)}
        model = type("Checked", (models.Model,), {"__module__": "clinic.models", **body})
        assert [error.id for error in model.check()] == [f"chacha20blake3.E00{number}"]


def test_a_foreign_key_cannot_point_at_an_encrypted_field():
    with isolate_apps("clinic"):

        class Owner(models.Model):
            __module__ = "clinic.models"
            email = EncryptedTextField(deterministic=True, unique=True)
            boss = models.ForeignKey("self", models.CASCADE, to_field="email", related_name="+")

        assert [error.id for error in Owner.check()] == ["chacha20blake3.E001"]
