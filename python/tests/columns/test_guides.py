"""The guides do what they say, and the package needs neither framework."""

import os
import re
import subprocess
import sys

from column_support import BOTH, NEW, OLD

from support import ROOT, check_examples, run_script

DOCTEST = """
import doctest
names = {"Person": Person}
result = doctest.testfile("example.txt", False, globs=names, optionflags=doctest.ELLIPSIS)
assert result.attempted and not result.failed
"""


def test_the_sqlalchemy_guide(monkeypatch):
    monkeypatch.setattr(os, "environ", os.environ.copy())
    check_examples("guides/sqlalchemy.md")


def test_the_django_guide_in_a_new_project(tmp_path):
    keys = OLD

    def run(*command):
        done = subprocess.run(
            command,
            cwd=tmp_path,
            env=os.environ | {"APP_KEYS": keys},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def shell(code):
        return run(sys.executable, "manage.py", "shell", "-v0", "-c", code)

    run(sys.executable, "-m", "django", "startproject", "mysite", ".")
    run(sys.executable, "manage.py", "startapp", "people")
    guide = (ROOT / "docs/guides/django.md").read_text("utf-8")
    for language, code in re.findall(r"```(\w+)\n(.*?)```", guide, re.S):
        if language == "python":
            verb, name = re.match(r"# (Add to |Change in |)(\S+)", code).groups()
            text = (tmp_path / name).read_text() if verb else ""
            if verb == "Change in ":
                text = text[: text.index(code.splitlines()[1])]
            (tmp_path / name).write_text(text + code)
        elif language == "sh":
            keys = BOTH if "reseal" in code else keys
            run("sh", "-ec", code)
            keys = NEW if "reseal" in code else keys
        else:
            (tmp_path / "example.txt").write_text(code)
            shell(DOCTEST)

    with (tmp_path / "mysite/settings.py").open("a") as settings:
        settings.write("SALT_KEY = 'salt'\n")
    from_fernet = """
from encrypted_fields.fields import EncryptedTextField as Old
from chacha20blake3.django import EncryptedTextField as New
[convert] = New(read_fernet=True).get_db_converters(None)
print(convert(Old().get_prep_value("old")), Person.objects.get(email="ann@example.com").notes)
"""
    assert shell(from_fernet) == "old Prefers mornings\n"
    migrations = "".join(path.read_text() for path in tmp_path.glob("people/migrations/*.py"))
    assert "chacha20blake3.django.EncryptedTextField(aad='people.email'" in migrations
    assert "ccb3" not in migrations


def test_each_framework_is_imported_only_by_its_adapter():
    script = """
        import importlib
        importlib.import_module(sys.argv[1])
        print(*sorted({"cryptography", "django", "sqlalchemy"} & set(sys.modules)))
    """
    for module, imported in ("_columns", ""), ("django", "django"), ("sqlalchemy", "sqlalchemy"):
        assert run_script(script, f"chacha20blake3.{module}").stdout == f"{imported}\n"
