"""Lets Django find the `reseal` command."""

from django.apps import AppConfig


class ChaCha20Blake3Config(AppConfig):
    name = "chacha20blake3.django"
    label = "chacha20blake3"
