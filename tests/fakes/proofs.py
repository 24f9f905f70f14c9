"""Asks which proofs hold for a change between two sets of files."""

from dataclasses import replace

from prgate.domain.config import Config
from prgate.proofs import find_proofs
from tests.fakes.snapshot import change_of


def proven(before, after, author=None):
    """The kind of proof, by path."""
    proofs = find_proofs(replace(change_of(before, after), author=author), Config())
    return {path: proof.kind for proof in proofs for path in proof.paths}


def proof_of(path, old, new, others=()):
    return proven({**dict(others), path: old}, {path: new}).get(path)
