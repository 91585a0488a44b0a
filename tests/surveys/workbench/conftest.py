import pytest

from surveys.models import Researcher
from tests.exploring import BLOCKS


@pytest.fixture
def owner(db, client):
    client.force_login(researcher := Researcher.objects.create(username="owner", is_staff=True))
    return researcher


@pytest.fixture
def study(make_study, owner):
    return make_study(BLOCKS, owner=owner, open=False)
