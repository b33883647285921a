"""Bare primitives, for building or speaking other protocols. Each is unsafe to use alone."""

from ._native import chacha20, poly1305

__all__ = ["chacha20", "poly1305"]
