"""Rotates the key of an encrypted SQLite column while every row stays readable.

    python examples/key_rotation.py

The keys are in the environment: APP_KEY_1, APP_KEY_2 and so on, with the id of the one that seals
in APP_CURRENT_KEY. Each change to them below stands for one deployment.
"""

import os
import sqlite3
import tempfile
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path

from chacha20blake3 import Keyring, decode_key, encode_key, generate_key

BATCH = 100


def load_keyring(environment: Mapping[str, str]) -> Keyring:
    keys = {
        int(name.removeprefix("APP_KEY_")): decode_key(text)
        for name, text in environment.items()
        if name.startswith("APP_KEY_")
    }
    return Keyring(keys, current=int(environment["APP_CURRENT_KEY"]))


def place(user: int) -> bytes:
    """The associated data: a value that is moved to another row or column will not open."""
    return f"users/{user}/email".encode()


def create_table(db: sqlite3.Connection) -> None:
    db.execute("CREATE TABLE users (id INTEGER PRIMARY KEY, email BLOB NOT NULL)")
    # Otherwise values under a retired key would linger in the file's free pages.
    db.execute("PRAGMA secure_delete = ON")


def write(db: sqlite3.Connection, ring: Keyring, user: int, email: str) -> None:
    db.execute("REPLACE INTO users VALUES (?, ?)", (user, ring.seal(email.encode(), place(user))))


def read(db: sqlite3.Connection, ring: Keyring, user: int) -> str:
    (sealed,) = db.execute("SELECT email FROM users WHERE id = ?", (user,)).fetchone()
    return ring.open(sealed, place(user)).decode()


def rotate(db: sqlite3.Connection, ring: Keyring) -> int:
    """Reseals the stale rows in short transactions, and returns how many. It can be run again."""
    resealed = 0
    rows = db.execute("SELECT id, email FROM users ORDER BY id LIMIT ?", (BATCH,)).fetchall()
    while rows:
        changes = [
            (ring.seal(ring.open(sealed, place(user)), place(user)), user, sealed)
            for user, sealed in rows
            if ring.stale(sealed)
        ]
        with db:
            # Matching the old value keeps whatever the application has written in the meantime.
            update = "UPDATE users SET email = ? WHERE id = ? AND email = ?"
            resealed += db.executemany(update, changes).rowcount
        query = "SELECT id, email FROM users WHERE id > ? ORDER BY id LIMIT ?"
        rows = db.execute(query, (rows[-1][0], BATCH)).fetchall()
    return resealed


def main(db: sqlite3.Connection) -> None:
    def deploy(step: str) -> Keyring:
        ring = load_keyring(os.environ)
        readable = sum(read(db, ring, user) == email for user, email in emails.items())
        print(f"{step}: keys {ring.ids}, current {ring.current}, {readable} rows readable")
        return ring

    emails = {user: f"user{user}@example.com" for user in range(1000)}
    os.environ.update(APP_KEY_1=encode_key(generate_key()), APP_CURRENT_KEY="1")
    ring = load_keyring(os.environ)
    create_table(db)
    with db:
        for user, email in emails.items():
            write(db, ring, user, email)

    # Every server must be able to open with the new key before any server seals with it.
    os.environ["APP_KEY_2"] = encode_key(generate_key())
    deploy("Add the new key")

    os.environ["APP_CURRENT_KEY"] = "2"
    print(f"Resealed {rotate(db, deploy('Make it current'))} rows")

    del os.environ["APP_KEY_1"]
    deploy("Drop the old key")


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as directory,
        closing(sqlite3.connect(Path(directory, "app.db"))) as connection,
    ):
        main(connection)
