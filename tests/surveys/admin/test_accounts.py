import pytest

from surveys.models import Researcher, Study
from tests.exploring import url
from tests.fieldwork import RATING


def account(researcher, action):
    return f"/admin/surveys/researcher/{researcher.pk}/{action}/"


@pytest.mark.parametrize("kept", ["is_active", "is_superuser"])
def test_the_only_active_superuser_stays_one_until_there_is_another(admin_client, admin_user, kept):
    other = Researcher.objects.create(username="other", is_superuser=True, is_active=False)
    form = {"username": "admin", kept: "on"}
    assert "only active superuser" in admin_client.post(account(admin_user, "change"), form).text
    assert "only active superuser" in admin_client.post(account(admin_user, "delete"), {"post": 1}, follow=True).text
    admin_client.post("/admin/surveys/researcher/", {"action": "delete_selected", "_selected_action": admin_user.pk})
    assert Researcher.objects.filter(is_superuser=True, is_active=True).get() == admin_user

    Researcher.objects.update(is_active=True)
    admin_client.post(account(admin_user, "change"), form)
    assert Researcher.objects.filter(is_superuser=True, is_active=True).get() == other


def test_an_owner_can_be_deleted_once_their_studies_are_handed_over(admin_client, make_study):
    leaver, heir = (Researcher.objects.create(username=name) for name in ("leaver", "heir"))
    study = make_study([RATING], build=False, owner=leaver)
    page = admin_client.post(account(leaver, "delete"), {"post": "yes"}, follow=True).text
    assert "because they own these studies: trial" in page

    admin_client.post(url(study, "share"), {"username": "heir"})
    admin_client.post(url(study, "share"), {"owner": "heir"})
    assert (Study.objects.get().owner, study.shared_with.get()) == (heir, leaver)
    admin_client.post(account(leaver, "delete"), {"post": "yes"})
    assert (Researcher.objects.filter(username="leaver").count(), Study.objects.count()) == (0, 1)


def test_a_study_is_not_shared_with_a_deactivated_account(admin_client, make_study):
    Researcher.objects.create(username="gone", is_active=False)
    study = make_study([RATING], build=False)
    page = admin_client.post(url(study, "share"), {"username": "gone"}, follow=True).text
    assert ("is deactivated" in page, "Saved" in page, study.shared_with.count()) == (True, False, 0)
