"""`manage.py reseal`."""

import io

import pytest
from clinic.models import Booking, Inpatient, Legacy, Patient
from column_support import BOTH, NEW, fernet, opened, token
from django.core.management import CommandError, call_command
from django.test import override_settings
from test_django_fields import sql

from chacha20blake3._columns import Column


def reseal(*arguments, **streams):
    output = streams.setdefault("stdout", io.StringIO())
    with override_settings(CHACHA20BLAKE3_KEYS=BOTH):
        call_command("reseal", *arguments, **streams)
    return output.getvalue().splitlines()


def test_it_can_be_stopped_and_run_again(db):
    class Interrupting(io.StringIO):
        def write(self, text):
            raise KeyboardInterrupt

    Patient.objects.bulk_create(Patient(email=str(number)) for number in range(5))
    with pytest.raises(KeyboardInterrupt):
        reseal("clinic.Patient", "--batch-size=2", stdout=Interrupting())
    assert [line.split(", 0 o")[0] for line in reseal("clinic.Patient", "--batch-size=2")] == [
        "clinic.Patient: 2 rows read, 0 values resealed",
        "clinic.Patient: 4 rows read, 2 values resealed",
        "clinic.Patient: 5 rows read, 3 values resealed",
    ]
    with override_settings(CHACHA20BLAKE3_KEYS=NEW):
        assert Patient.objects.filter(email__in=list("01234")).count() == 5


@pytest.mark.parametrize("labels", [[], ["clinic"], ["clinic.Inpatient", "clinic.Booking"]])
def test_it_reaches_inherited_fields_and_composite_keys(db, labels):
    values = {"email": "a", "notes": "n", "scan": b"\xff", "chart": [1], "ward": "w"}
    Inpatient.objects.create(**values)
    Booking.objects.bulk_create(Booking(day=n // 2, room=n % 2, notes="n") for n in range(4))
    reseal(*labels, "--batch-size=1", f"--database={db.alias}")
    with override_settings(CHACHA20BLAKE3_KEYS=NEW):
        assert Inpatient.objects.values(*values).get() == values
        assert [booking.notes for booking in Booking.objects.all()] == ["n"] * 4


def test_it_seals_plaintext_and_fernet_in_rows_that_a_manager_hides(db):
    insert = "INSERT INTO clinic_legacy (email, notes, chart) VALUES (%s, %s, %s)"
    sql(db, insert, "", fernet(b"n"), "[1.10]")
    reseal("clinic.Legacy")
    [stored] = sql(db, "SELECT email, notes, chart FROM clinic_legacy")
    assert [opened(each, NEW) for each in stored] == [b"", b"n", b"[1.10]"]


def test_it_follows_a_change_of_deterministic(db):
    stored = token(b"a", NEW, b"email"), token(b"n", NEW, deterministic=True)
    sql(db, "INSERT INTO clinic_patient (name, email, notes) VALUES ('', %s, %s)", *stored)
    assert "2 values resealed" in reseal("clinic.Patient")[0]
    assert "0 values resealed" in reseal("clinic.Patient")[0]
    with override_settings(CHACHA20BLAKE3_KEYS=NEW):
        assert Patient.objects.get(email="a").notes == "n"


def test_it_keeps_a_concurrent_write(db, monkeypatch):
    Patient.objects.create(notes="older")
    resealed = Column.resealed

    def overtaken(column, stored):
        Patient.objects.update(notes="newer")
        return resealed(column, stored)

    monkeypatch.setattr(Column, "resealed", overtaken)
    with pytest.raises(CommandError, match="run this again"):
        reseal("clinic.Patient")
    with override_settings(CHACHA20BLAKE3_KEYS=NEW):
        assert Patient.objects.get().notes == "newer"


def test_it_reports_collisions_and_damage_and_does_the_rest(db):
    for row in enumerate(["ann", token(b"ann", deterministic=True), "ccb3.cut", "bob"]):
        sql(db, "INSERT INTO clinic_legacy (id, email) VALUES (%s, %s)", *row)
    errors = io.StringIO()
    with pytest.raises(CommandError, match="Keep the old keys"):
        reseal("clinic.Legacy", stderr=errors)
    collision, damage = errors.getvalue().splitlines()
    assert collision == "clinic.Legacy.email: row 1 has the same value as [0]"
    assert damage.startswith("clinic.Legacy.email: row 2: decryption failed")
    with override_settings(CHACHA20BLAKE3_KEYS=BOTH):
        assert Legacy.objects.filter(email="ann").count() == 2
    assert opened(sql(db, "SELECT email FROM clinic_legacy WHERE id = 3")[0][0], NEW) == b"bob"


@pytest.mark.parametrize("argument", ["nothing", "clinic.Nothing", "auth", "--batch-size=0"])
def test_bad_arguments(argument):
    with pytest.raises(CommandError):
        reseal(argument)
