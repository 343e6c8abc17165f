"""What tools/dev installs, with the commands that it would run recorded instead."""

import pytest

from devtool import install
from devtool.process import DevError

PACKAGES = {"present": "sh", "absent": "no-such-program"}


@pytest.fixture
def commands(monkeypatch):
    recorded = []
    monkeypatch.setattr(install, "run", lambda *command: recorded.append(command))
    monkeypatch.setattr(install, "is_debian_12", lambda: True)
    monkeypatch.setattr(install, "is_installed", lambda package: package == "present")
    return recorded


@pytest.mark.parametrize(("user", "program"), [(0, "env"), (1000, "sudo")])
def test_installs_only_what_is_missing(commands, monkeypatch, user, program):
    monkeypatch.setattr(install.os, "geteuid", lambda: user)
    install.ensure_packages(PACKAGES)
    assert [(command[0], command[-1]) for command in commands] == [
        (program, "update"),
        (program, "absent"),
    ]
    assert "present" not in commands[1]


def test_runs_nothing_if_nothing_is_missing(commands):
    install.ensure_packages({"present": None})
    assert commands == []


def test_names_the_packages_on_another_system(commands, monkeypatch):
    monkeypatch.setattr(install, "is_debian_12", lambda: False)
    with pytest.raises(DevError, match=r"install .* absent"):
        install.ensure_packages(PACKAGES)
    assert commands == []
