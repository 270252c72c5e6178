"""Every twelfth line of the labelled claims, end to end. benchmarks/claims.py runs them all."""

import pytest

from tests.claims.corpus import BATCHES, documents, outcome
from verify.notes import check_text

BEYOND_THE_PROVER = {"batch-3:65:true"}  # log det A ≤ tr A − n takes eigenvalues.
SELECTION = [found for batch in BATCHES for found in documents(batch) if int(found.name.split(":")[1]) % 12 == 5]


@pytest.mark.parametrize("document", SELECTION, ids=lambda document: document.name)
def test_the_verdict_agrees_with_the_label(document):
    expected = "undecided" if document.name in BEYOND_THE_PROVER else "proved" if document.truth else "refuted"
    assert outcome(check_text(document.markdown).steps) == expected


def test_the_two_versions_of_each_line_differ():
    for batch in BATCHES:
        texts = [document.markdown for document in documents(batch)]
        assert len(set(texts)) == len(texts)
