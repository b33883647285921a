"""The keys, read from Django's settings at first use and again when a test overrides them."""

from functools import cache

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.signals import setting_changed
from django.dispatch import receiver

from .._columns import Fernet
from .._native import Keyring

KEYS = "CHACHA20BLAKE3_KEYS"
FERNET = "CHACHA20BLAKE3_FERNET"


@cache
def keyring() -> Keyring:
    # The text stays out of local variables, which error reports show.
    if not isinstance(getattr(settings, KEYS, None), str):
        raise ImproperlyConfigured(f'settings.{KEYS} must be text such as "1=ccb3-key1…"')
    try:
        return Keyring.parse(getattr(settings, KEYS))
    except ValueError as error:
        raise ImproperlyConfigured(f"settings.{KEYS}: {error}") from None


@cache
def fernet() -> Fernet:
    source = getattr(settings, FERNET, None)
    found: Fernet | None = source() if callable(source) else source
    if found is None or not hasattr(found, "decrypt"):
        raise ImproperlyConfigured(
            f"read_fernet needs settings.{FERNET}: a Fernet, or a function that returns one"
        )
    return found


@receiver(setting_changed)
def _forget(*, setting: str, **_: object) -> None:
    if setting in (KEYS, FERNET):
        keyring.cache_clear()
        fernet.cache_clear()
