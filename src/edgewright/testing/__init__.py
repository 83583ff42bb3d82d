"""The conformance kit: named laws that every part and method must obey, tried on generated examples.

In a plugin's tests, `test_laws = conformance("my-package")` makes one pytest case for each law of each part.
"""

from collections.abc import Callable

from edgewright.errors import unknown
from edgewright.registry.names import ROLES, STUDY_ROLES, Entry, get_registry
from edgewright.testing import (  # noqa: F401
    means,
    methods,
    models,
    penalties,
    scatters,
    selectors,
    solvers,
    studies,
    transforms,
    weightings,
)
from edgewright.testing.law import LAWS, Law, LawBroken, Subject
from edgewright.testing.tables import Table

__all__ = ["Law", "LawBroken", "Subject", "Table", "check", "conformance", "subjects"]


def subjects(*targets: object) -> list[Subject]:
    """What some targets stand for. Each is a part, a Recipe, a registered name or a package's name."""
    return [subject for target in targets for subject in _subjects(target)]


def check(*targets: object) -> None:
    """Raise LawBroken, which names the law and shows the smallest example, at the first law that a target breaks."""
    for subject in subjects(*targets):
        for law in subject.laws:
            law.check(subject)


def conformance(*targets: object) -> Callable[..., None]:
    """A pytest test with a case for each law of each target."""
    import pytest

    def test(subject: Subject, law: Law) -> None:
        law.check(subject)

    cases = [pytest.param(s, law, id=f"{s.name}-{law.name}") for s in subjects(*targets) for law in s.laws]
    return pytest.mark.parametrize(("subject", "law"), cases)(test)


def _subjects(target: object) -> list[Subject]:
    if not isinstance(target, str):
        return [Subject.of(target)]
    registry = get_registry()
    if target in registry.failures:
        raise LawBroken(f"The plugin {target} failed to load. {registry.failures[target]}")
    entries = [entry for entry in registry.entries if entry.package == target]
    entries = entries or [entry for role in ROLES for entry in registry.claims(role, target)]
    if not entries:
        names = {name for entry in registry.entries for name in (entry.name, entry.package)}
        raise unknown("part, method or package", target, sorted(names))
    return [Subject(each.role, each.full_name, _maker(each)) for each in entries if each.role in LAWS]


def _maker(entry: Entry) -> Callable[[], object]:
    """A study's function is checked as it is, and a part with its default settings."""
    return (lambda: entry.factory) if entry.role in STUDY_ROLES else entry.build
