from django.core.serializers.json import DjangoJSONEncoder
from django.db import models

from chacha20blake3.django import EncryptedBinaryField, EncryptedJSONField, EncryptedTextField


class Patient(models.Model):
    name = models.TextField(blank=True)
    email = EncryptedTextField(deterministic=True, aad="email", unique=True, null=True, blank=True)
    notes = EncryptedTextField(null=True, blank=True)
    old_notes = EncryptedTextField(null=True, blank=True)
    scan = EncryptedBinaryField(deterministic=True, null=True)
    chart = EncryptedJSONField(null=True, blank=True, encoder=DjangoJSONEncoder)


class Inpatient(Patient):
    ward = EncryptedTextField()


class Visit(models.Model):
    patient = models.ForeignKey(Patient, models.CASCADE)
    code = EncryptedTextField(deterministic=True, null=True)

    class Meta:
        constraints = (
            models.UniqueConstraint(
                fields=["patient", "code"], condition=models.Q(code__isnull=False), name="one_code"
            ),
        )


class Hidden(models.Manager):
    def get_queryset(self):
        return super().get_queryset().none()


class Legacy(models.Model):
    email = EncryptedTextField(deterministic=True, read_plaintext=True, unique=True, null=True)
    notes = EncryptedTextField(deterministic=True, read_fernet=True, null=True)
    chart = EncryptedJSONField(read_plaintext=True, read_fernet=True, null=True)

    hidden = Hidden()
    objects = models.Manager()

    class Meta:
        base_manager_name = "hidden"


class Booking(models.Model):
    pk = models.CompositePrimaryKey("day", "room")
    day = models.IntegerField()
    room = models.IntegerField()
    notes = EncryptedTextField()
