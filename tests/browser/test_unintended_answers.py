"""Nothing that a browser does by itself becomes an answer, or a second run."""

import pytest
from playwright.sync_api import expect

from surveys.models import Answer, Participant
from tests.browser.firefox import firefox
from tests.browser.taking import answer_page
from tests.fieldwork import COMPREHENSION, EVERY_TYPE, RATING
from tests.studies import PAPER_BLOCKS

FILLED_IN = "[...document.querySelectorAll('input:checked, select')].filter(field => field.value).length"
ANSWERS_STAND = "the answers that you have given stand"


def to_question(page):
    page.goto("/s/trial/")
    while not page.locator("input[type=radio], select").count():
        answer_page(page)


@pytest.mark.parametrize(("block", "scripts"), [(PAPER_BLOCKS[0], True), (PAPER_BLOCKS[1], False)])
def test_back_leads_to_a_clean_current_page_with_a_note(make_study, new_page, block, scripts):
    make_study([block])
    page = new_page(java_script_enabled=scripts)
    to_question(page)
    answer_page(page)
    for move in page.go_back, page.go_back, page.go_forward:
        move()
        expect(page.get_by_role("status")).to_contain_text(ANSWERS_STAND)
        expect(page.locator("input[name=page]")).to_have_value("3")
        assert page.evaluate(FILLED_IN) == 0

    answer_page(page)
    expect(page.get_by_role("status")).to_have_count(0)
    assert Answer.objects.count() == 2


def test_back_in_firefox_fills_in_no_last_try(make_study, live_server, tmp_path):
    make_study([COMPREHENSION])
    with firefox(tmp_path) as browser:
        browser.send("Navigate", url=f"{live_server.url}/s/trial/")
        for clicks, heading in ([], "Page 1"), ([], "Page 2"), (["input[name=q1][value='2']"], "Page 3"):
            for selector in *clicks, "button.primary":
                browser.click(selector)
            browser.wait_for(heading)
        browser.send("Back")

        assert browser.evaluate(FILLED_IN) == 0
        browser.wait_for(ANSWERS_STAND)
        assert browser.evaluate("document.forms[0].elements.page.value") == "2"


@pytest.mark.parametrize("opened", ["before agreeing", "after agreeing"])
def test_agreeing_in_a_second_tab_leads_to_the_same_run(make_study, page, opened):
    make_study([RATING])
    second = page.context.new_page()
    if opened == "before agreeing":
        second.goto("/s/trial/")
    to_question(page)
    if opened == "after agreeing":
        second.goto("/s/trial/")
    answer_page(second)

    assert (second.url, Participant.objects.count()) == (page.url, 1)


def test_the_next_person_at_a_shared_computer_can_start_a_run_of_their_own(make_study, page):
    make_study([RATING])
    page.goto("/s/trial/")
    newcomer = page.get_by_role("button", name="I am a new participant")
    expect(newcomer).to_be_hidden()
    answer_page(page)
    page.goto("/s/trial/")
    with page.expect_navigation():
        newcomer.click()
    assert Participant.objects.count() == 2

    Participant.objects.all().delete()  # The browser now remembers a run that is gone.
    to_question(page)
    assert Participant.objects.count() == 1


@pytest.mark.parametrize("scripts", [True, False])
def test_the_mouse_wheel_scrolls_the_page_and_leaves_a_number_alone(make_study, new_page, scripts):
    make_study([EVERY_TYPE])
    page = new_page(java_script_enabled=scripts, viewport={"width": 800, "height": 400})
    to_question(page)
    page.get_by_label("Your age?").click(position={"x": 12, "y": 12})
    page.keyboard.type("18")
    before = page.evaluate("scrollY")
    page.mouse.wheel(0, 60)
    page.wait_for_timeout(400)

    expect(page.get_by_label("Your age?")).to_have_value("18")
    assert page.evaluate("scrollY") > before


@pytest.mark.parametrize("pastes", [False, True])
def test_pasting_into_a_text_answer_is_flagged_and_typing_is_not(make_study, page, pastes):
    make_study([{"ask": "questionnaire", "questions": [{"name": "why", "type": "text", "text": "Why?"}]}])
    page.goto("/s/trial/")
    answer_page(page)
    answer_page(page)
    page.get_by_label("Why?").press_sequentially("So.")
    for key in "AXV" * pastes:
        page.keyboard.press(f"ControlOrMeta+{key}")
    with page.expect_navigation():
        page.get_by_role("button", name="Continue").click()

    assert Answer.objects.get().value == {"q1": "So."}
    assert Participant.objects.get().flags == ["pasted_text"] * pastes
