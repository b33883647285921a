"""Every test runs on SQLite and on the PostgreSQL that scripts/with-postgres starts."""

import os
import tempfile
from pathlib import Path

import django
import pytest
from column_support import FERNET, OLD
from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.db import connections
from sqlalchemy import create_engine

# Without that script's private socket, the driver would reach for the machine's own server.
if Path(os.environ.get("PGHOST", "")).parent != Path(tempfile.gettempdir()):
    raise pytest.UsageError("these tests need scripts/with-postgres: run `make test-columns`")


class Router:
    database = "default"

    def db_for_read(self, model, **hints):
        return Router.database

    db_for_write = db_for_read


settings.configure(
    ALLOWED_HOSTS=["testserver"],
    CHACHA20BLAKE3_FERNET=lambda: FERNET,
    CHACHA20BLAKE3_KEYS=OLD,
    DATABASES={
        "default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"},
        "postgresql": {"ENGINE": "django.db.backends.postgresql", "NAME": os.environ["PGDATABASE"]},
    },
    DATABASE_ROUTERS=[Router()],
    DEFAULT_AUTO_FIELD="django.db.models.BigAutoField",
    INSTALLED_APPS=[
        *(f"django.contrib.{app}" for app in ("admin", "auth", "contenttypes", "messages")),
        "chacha20blake3.django",
        "clinic",
    ],
    MESSAGE_STORAGE="django.contrib.messages.storage.cookie.CookieStorage",
    ROOT_URLCONF="clinic.urls",
    SECRET_KEY="for tests",
    TEMPLATES=[{"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True}],
)
django.setup()


@pytest.fixture(scope="session", params=["default", "postgresql"], ids=["sqlite", "postgresql"])
def migrated(request):
    Router.database = request.param
    call_command("migrate", database=request.param, run_syncdb=True, verbosity=0)
    yield connections[request.param]
    connections[request.param].close()


@pytest.fixture
def db(migrated):
    """Django's connection, which every model then uses."""
    Router.database = migrated.alias
    yield migrated
    with migrated.cursor() as cursor:
        for model in reversed(list(apps.get_app_config("clinic").get_models())):
            cursor.execute(f"DELETE FROM {model._meta.db_table}")


@pytest.fixture(params=["sqlite", "postgresql"])
def engine(request, tmp_path):
    """SQLAlchemy's engine, on an empty database."""
    if request.param == "sqlite":
        engine = create_engine(f"sqlite:///{tmp_path}/db")
        with engine.connect() as connection:
            connection.exec_driver_sql("PRAGMA synchronous = OFF")
    else:
        options = {"options": "-c search_path=alchemy"}
        engine = create_engine("postgresql+psycopg://", connect_args=options)
        with engine.begin() as connection:
            connection.exec_driver_sql("DROP SCHEMA IF EXISTS alchemy CASCADE")
            connection.exec_driver_sql("CREATE SCHEMA alchemy")
    yield engine
    engine.dispose()
