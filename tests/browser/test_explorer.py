import pytest
from playwright.sync_api import expect

from tests.browser.accessibility import assert_accessible
from tests.exploring import BLOCKS, SENTENCE, url, work


@pytest.fixture
def study(transactional_db, make_study, admin_client, page, live_server):
    cookie = admin_client.cookies["sessionid"]
    page.context.add_cookies([{"name": cookie.key, "value": cookie.value, "url": live_server.url}])
    return make_study(BLOCKS)


def test_a_typed_sentence_fills_in_without_a_reload_and_a_group_can_be_painted(study, page):
    page.goto(url(study, "explore"))
    page.get_by_label("Text").fill(SENTENCE)
    page.get_by_role("button", name="Explain", exact=True).click()
    expect(page.get_by_text("No worker is running")).to_be_visible()
    page.get_by_label("Text").fill("still typing")
    work()
    expect(page.locator(".methods figure")).to_have_count(20)
    expect(page.get_by_text("No worker is running")).to_be_hidden()
    expect(page.get_by_label("Text")).to_have_value("still typing")
    assert_accessible(page)

    page.goto(url(study, "explore") + "?dataset=digits")
    for method in ("acd", "agglomerative_occlusion"):
        page.get_by_label(method, exact=True).uncheck()
    page.locator(".picks button").first.click()
    page.wait_for_selector("#layers")
    work()
    expect(page.locator("[data-waits-for]")).to_have_count(0)  # Results that arrive move the picture.
    blocks = page.locator(".blocks input")
    blocks.nth(30).hover()
    page.mouse.down()
    blocks.nth(35).hover()
    page.mouse.up()
    blocks.nth(60).click()
    page.get_by_role("button", name="Follow this group").click()
    page.wait_for_url("**#layers")
    assert study.explorations.latest("pk").group["units"] == [*range(30, 36), 60]
