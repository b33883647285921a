"""Encrypted model fields for Django 5.2 and later.

The keys come from the setting CHACHA20BLAKE3_KEYS, as `Keyring.parse` takes them. With
"chacha20blake3.django" in INSTALLED_APPS, `manage.py reseal` brings tables under the current key.
"""

from ._fields import EncryptedBinaryField, EncryptedJSONField, EncryptedTextField

__all__ = ["EncryptedBinaryField", "EncryptedJSONField", "EncryptedTextField"]
