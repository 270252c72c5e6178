import pytest
from hypothesis import settings


@pytest.fixture(autouse=True)
def seeded():
    """The checks follow the active Hypothesis profile."""
    before = settings.get_current_profile_name()
    settings.register_profile("functions", derandomize=True, database=None, max_examples=50)
    settings.load_profile("functions")
    yield
    settings.load_profile(before)
