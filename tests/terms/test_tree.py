"""Equality, hashing and pickling of terms."""

import os
import pickle
import subprocess
import sys

from verify import terms as t

x, y = t.Var("x"), t.Var("y")


def test_nodes_are_equal_if_they_are_built_alike():
    assert {x + y: 1}[t.Var("x") + t.Var("y")] == 1
    assert x == t.Var("x", family="_")
    assert x + y not in (y + x, x * y, "x + y")
    assert t.as_term(-1) != t.as_term(-2)  # Python gives these numbers the same hash.


def test_no_kind_of_node_replaces_the_cached_hash():
    kinds = [*t.Term.__subclasses__(), *t.Prop.__subclasses__()]
    assert {t.Var, t.Relation} <= set(kinds)
    assert {kind.__hash__ for kind in kinds} == {t.Term.__hash__}


def test_a_shared_part_is_hashed_once():
    term = x
    for _ in range(100):
        term = term + term
    assert len({term, term + y, term + y}) == 2


def test_a_hash_does_not_travel_to_another_process():
    script = (
        "import pickle, sys; from verify import terms as t;"
        "sys.exit(t.Var('x') + t.Var('y') not in pickle.load(sys.stdin.buffer))"
    )
    for seed in "12":
        environment = os.environ | {"PYTHONHASHSEED": seed}
        subprocess.run([sys.executable, "-c", script], input=pickle.dumps({x + y}), env=environment, check=True)
