"""What a person does in the viewer, checked on the page and in the store."""

import re
from datetime import UTC, datetime

import pytest
from browser.steps import capture, current, listed, pane, press, says
from playwright.sync_api import expect

from th_memory_core import Memory

MARKUP = """<img src=x onerror="document.title='ran'"><script>document.title='ran'</script><b id=planted>bold</b>"""


def test_an_empty_store_says_how_to_start_and_takes_a_first_memory(visit, memory):
    page = visit()
    expect(page.locator(".results")).to_contain_text("th-memory setup")
    press(page, "Add the first memory")
    page.get_by_role("textbox", name="Text").fill("ตอบเป็นภาษาไทยเสมอ")
    page.get_by_role("dialog").get_by_label("Type").select_option("Constraint")
    press(page, "Remember")
    expect(listed(page)).to_have_text(["ตอบเป็นภาษาไทยเสมอ"])
    assert [(hit.memory.type, hit.memory.scope) for hit in memory.browse().hits] == [("CONSTRAINT", "GLOBAL")]


def test_search_follows_the_typing_in_thai_and_english_and_explains_the_rank(visit, memory):
    memory.remember("สำรองฐานข้อมูลทุกคืนเวลาตีสอง")
    memory.remember("Invoices are rendered with WeasyPrint")
    page = visit()
    expect(listed(page)).to_have_count(2)
    page.keyboard.press("/")
    page.keyboard.type("ฐานข้อมูล")
    expect(listed(page)).to_have_text(["สำรองฐานข้อมูลทุกคืนเวลาตีสอง"])
    expect(page.locator(".row mark")).to_have_text(["ฐานข้อมูล"])

    page.get_by_role("searchbox").clear()
    page.keyboard.type("invoices")
    expect(listed(page)).to_have_text(["Invoices are rendered with WeasyPrint"])
    expect(page.locator(".detail")).to_contain_text("Why it is number 1")
    expect(page.locator(".terms mark").first).to_have_text("Invoices")
    page.reload()
    expect(page.get_by_role("searchbox")).to_have_value("invoices")


def test_filters_narrow_by_project_type_status_and_date(visit, memory):
    with Memory(clock=lambda: datetime(2025, 1, 10, tzinfo=UTC).timestamp()) as earlier:
        old = earlier.remember("Orders live in MySQL", project_id="shop").memory
    memory.update(old.id, content="Orders live in PostgreSQL")
    memory.remember("Never log card numbers", type="CONSTRAINT", project_id="payments")
    page = visit()
    for label, choice, expected in (
        ("Type", "Constraint", ["Never log card numbers"]),
        ("Type", "Any type", ["Never log card numbers", "Orders live in PostgreSQL"]),
        ("Project", "shop", ["Orders live in PostgreSQL"]),
        ("Status", "Superseded", ["Orders live in MySQL"]),
        ("Status", "Current", ["Orders live in PostgreSQL"]),
    ):
        page.get_by_label(label, exact=True).select_option(label=choice)
        expect(listed(page)).to_have_text(expected)
    page.get_by_label("As of").fill("2025-02-01")
    expect(listed(page)).to_have_text(["Orders live in MySQL"])
    page.get_by_role("link", name="Briefing").click()
    expect(page.locator(".briefing")).to_contain_text("Orders live in MySQL")


def test_an_edit_makes_a_version_and_a_refused_one_keeps_what_was_typed(visit, memory):
    memory.remember("แคชหน้าสินค้าไว้ 5 นาที", importance=0.73)
    page = visit()
    press(page, "Edit")
    page.get_by_role("textbox", name="Text").fill("ก" * 2001)
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("at most 2000 characters")
    expect(page.get_by_role("textbox", name="Text")).to_have_value("ก" * 2001)

    page.get_by_role("textbox", name="Text").fill("แคชหน้าสินค้าไว้ 30 นาที")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".timeline .text")).to_have_text(["แคชหน้าสินค้าไว้ 30 นาที", "แคชหน้าสินค้าไว้ 5 นาที"])
    expect(page.locator(".graph .edge")).to_have_text(["supersedes"])
    (hit,) = memory.browse().hits
    assert (hit.memory.content, hit.memory.importance) == ("แคชหน้าสินค้าไว้ 30 นาที", 0.73)


@pytest.mark.parametrize(("key", "ports"), [("1", [8080]), ("2", [9090]), ("b", [8080, 9090])])
def test_one_key_settles_a_conflict(visit, memory, key, ports):
    for port in (8080, 9090):
        memory.remember(f"The staging server listens on port {port}")
    page = visit("review")
    expect(page.locator("#waiting")).to_have_text("1")
    page.keyboard.press(key)
    expect(page.get_by_role("heading", name="Nothing to review")).to_be_visible()
    assert current(memory) == [f"The staging server listens on port {port}" for port in ports]


def test_the_newer_side_of_a_conflict_is_the_later_one_and_says_when(visit, memory):
    memory.remember("The staging server listens on port 8080")
    with Memory(clock=lambda: datetime(2025, 1, 10, 9, 30, tzinfo=UTC).timestamp()) as earlier:
        memory.link(1, earlier.remember("Staging uses port 9090").memory.id, "contradicts")
    page = visit("review")
    expect(page.locator(".side").first).to_contain_text("As of 10 Jan 2025, 09:30")
    press(page, "Keep the newer")
    expect(page.get_by_role("heading", name="Nothing to review")).to_be_visible()
    assert current(memory) == ["The staging server listens on port 8080"]


def test_adding_what_is_there_leaves_its_type_guards_and_pin(visit, memory):
    chosen = {"importance": 1, "blocks": ["npm install"]}
    memory.remember("Never run npm", type="CONSTRAINT", **chosen)
    memory.remember(category="other", key="manager", value="pnpm", **chosen)
    page = visit()
    for text in ("Never run npm", "[other] manager = bun"):
        page.locator("#add").click()
        page.get_by_role("textbox", name="Text").fill(text)
        press(page, "Remember")
        says(page, text)
    assert sorted((hit.memory.type, hit.memory.importance, hit.memory.blocks) for hit in memory.browse().hits) == [
        (kind, 1, ("npm install",)) for kind in ("CONSTRAINT", "PREFERENCE")
    ]


def test_captured_memories_are_kept_dropped_and_merged_by_key(visit, memory):
    stated = memory.remember("Small pull requests get reviewed within a day").memory
    capture(memory, "I prefer small pull requests", "Remember that invoices go out on Mondays", "จำไว้ว่าเราใช้ Tailwind")
    first, second, third = memory.review().captured
    page = visit("review")
    cards = page.locator(".card")
    expect(cards).to_have_count(3)
    page.keyboard.press("j")
    page.keyboard.press("d")
    says(page, f"Archived “{second.content}”")
    expect(cards.locator(".text")).to_have_text([first.content, third.content])
    page.keyboard.press("m")
    expect(page.locator(".choice").first).to_contain_text(stated.content)
    page.keyboard.press("1")
    says(page, f"Kept “{stated.content}” in place of")
    # The Y key of a Thai keyboard.
    page.dispatch_event("body", "keydown", {"key": "ั", "code": "KeyY"})
    expect(cards).to_have_count(0)
    statuses = [memory.show(found.id).memory.status for found in (first, second, third)]
    assert statuses == ["active", "archived", "superseded"]


def test_forgetting_asks_first_and_names_the_copies_that_are_left(visit, memory):
    old = memory.remember("The door code is in the blue notebook").memory
    new = memory.update(old.id, content="The door code is in the red notebook").memory
    page = visit()
    press(page, "Forget")
    press(page, "Cancel")
    assert current(memory) == [new.content]

    page.keyboard.press("f")
    press(page, "Forget")
    expect(page.get_by_role("status")).to_contain_text(f"its other versions, #{old.id}")
    expect(listed(page)).to_have_count(0)
    assert [hit.memory.id for hit in memory.browse(include_history=True).hits] == [old.id]


def test_stored_html_is_inert_in_every_view(visit, memory):
    old = memory.remember(f"{MARKUP} old", project_id=MARKUP).memory
    new = memory.update(old.id, content=MARKUP, summary=MARKUP, metadata={MARKUP: MARKUP}).memory
    rival = memory.remember(f"Something else entirely {MARKUP[-25:]}", project_id=MARKUP).memory
    memory.link(rival.id, new.id, "contradicts")

    def check(page, selector):
        expect(page.locator(selector).first).to_contain_text("<b id=planted>bold</b>")
        expect(page.locator("body script, img[src=x], #planted")).to_have_count(0)
        assert page.title() != "ran"

    page = visit(f"memories?q=script bold&id={new.id}")
    for selector in (".row", ".detail header", ".timeline", ".linked", ".graph", ".facts", "#project"):
        check(page, selector)
    for action in ("Edit", "Forget"):
        press(page, action)
        check(page, "dialog")
        press(page, "Cancel")
    page.get_by_label("Project").select_option(index=1)
    for view, selector in (("Review", ".side"), ("Briefing", ".briefing"), ("Activity", ".pair")):
        page.get_by_role("navigation").get_by_role("link", name=view).click()
        check(page, selector)


def test_the_briefing_is_exact_and_activity_counts_today(visit, memory):
    memory.remember(category="language", key="reply", value="ตอบเป็นภาษาไทย")
    memory.save_lesson("tests hang", "shared one database", "give each worker its own")
    briefing = memory.briefing()
    page = visit("briefing")
    expect(page.locator(".cost")).to_contain_text(f"{briefing.tokens} tokens")
    assert page.locator(".briefing p").all_text_contents() == briefing.text.split("\n")
    page.get_by_role("link", name="Activity").click()
    expect(page.locator(".card.memories")).to_contain_text("2 memories")


def test_a_narrow_screen_shows_the_list_or_one_memory_and_pages_by_keyboard(visit, memory):
    for number in range(52):
        memory.remember(category="other", key=f"key{number}", value="x" * 200)
    page = visit()
    page.set_viewport_size({"width": 360, "height": 700})
    expect(listed(page)).to_have_count(50)
    memory.remember("The staging server listens on port 8080", project_id="shop")
    memory.remember("The staging server listens on port 9090", project_id="shop")
    expect(page.locator("#waiting")).to_have_text("1")
    assert page.evaluate("() => document.documentElement.scrollWidth") == 360
    for key in ("j", "j", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".detail header")).to_contain_text("key49")
    expect(page.locator(".results")).to_be_hidden()
    page.keyboard.press("Escape")
    page.get_by_role("link", name="Next").click()
    expect(listed(page)).to_contain_text(["key3 ", "key2 ", "key1 ", "key0 "])


def test_the_page_says_so_when_the_command_has_ended(visit, viewer):
    page = visit()
    expect(page.locator(".results")).to_contain_text("Nothing is remembered yet")
    viewer.process.kill()
    viewer.process.wait()
    page.get_by_role("searchbox").fill("anything")
    expect(page.get_by_role("status")).to_contain_text("Run th-memory ui again")


def test_reloading_after_a_restart_says_what_to_do(browser, viewer):
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(viewer.address + "outdated")
        expect(page.locator("body")).to_have_text(re.compile("^th-memory: .* prints a new address"))


def test_the_keys_work_with_caps_lock_and_esc_keeps_typed_text(visit, memory):
    memory.remember("Logs rotate weekly")
    page = visit()
    expect(pane(page)).to_be_visible()
    page.keyboard.press("E")
    page.get_by_role("textbox", name="Text").fill("Logs rotate daily")
    for _ in range(3):
        page.keyboard.press("Escape")
    expect(page.get_by_role("alert")).to_contain_text("not saved")
    expect(page.get_by_role("textbox", name="Text")).to_have_value("Logs rotate daily")


def test_a_preference_is_edited_as_a_key_and_a_value(visit, memory):
    memory.remember(category="coding_pref", key="indent", value="tabs")
    page = visit()
    press(page, "Edit")
    expect(page.get_by_label("Value")).to_have_value("tabs")
    page.get_by_label("Value").fill("indent = spaces")
    press(page, "Save")
    says(page, "Updated “[coding_pref] indent = spaces”")
    press(page, "Edit")
    page.get_by_label("Key", exact=True).fill("indentation")
    press(page, "Save")
    says(page, "Updated “[coding_pref] indentation")
    assert [(hit.memory.key, hit.memory.content) for hit in memory.browse().hits] == [
        ("indentation", "[coding_pref] indentation = spaces")
    ]


def test_a_lesson_is_edited_in_its_parts_and_its_earlier_version_brought_back(visit, memory):
    old = memory.save_lesson("tests hang", "shared one database", "run them one by one").memory
    page = visit()
    press(page, "Edit")
    page.get_by_label("Correction").fill("give each worker its own")
    press(page, "Save")
    says(page, "Updated")
    assert [(hit.memory.mistake, hit.memory.correction) for hit in memory.browse().hits] == [
        (old.mistake, "give each worker its own")
    ]
    press(page, "Bring back what it replaced")
    says(page, "That brings back")
    assert current(memory) == [old.content]


@pytest.mark.parametrize("started_in", ["project"])
def test_a_memory_is_shared_and_that_is_undone(visit, product):
    with Memory(directory=product.project) as memory:
        memory.remember("Never deploy on Fridays")
    page = visit()
    press(page, "Share")
    says(page, "Commit .th-memory/never-deploy")
    expect(page.locator(".detail header .tag")).to_have_text(["Shared"])
    assert len(list(product.project.glob(".th-memory/*.md"))) == 1
    press(page, "Undo")
    says(page, "Undone: Shared “Never deploy on Fridays”")
    expect(page.locator(".row .text")).to_have_text(["Never deploy on Fridays"])
    expect(page.get_by_role("button", name="Share", exact=True)).to_be_visible()
    assert list(product.project.glob(".th-memory/*.md")) == []


def test_type_scope_cues_paths_guards_and_the_pin_are_edited_shown_and_filtered_by(visit, memory):
    memory.remember("Logs rotate weekly", project_id="shop")
    memory.remember("Never force a push")
    page = visit()
    press(page, "Edit")
    form = page.get_by_role("dialog")
    form.get_by_label("Type").select_option("Constraint")
    form.get_by_label("Applies to").select_option("shop")
    form.get_by_text("Cues, paths and guards").click()
    for label, typed in (("Cues", "rebase"), ("Paths", "src/**\n\n*.sql\n"), ("Blocks", "git push --force")):
        form.get_by_label(label).fill(typed)
    press(page, "Save")
    says(page, "Updated")
    page.keyboard.press("p")
    says(page, "Pinned “Never force a push”")
    found = memory.show(2).memory
    assert (found.type, found.project_id, found.cues, found.importance) == ("CONSTRAINT", "shop", "rebase", 1)
    assert (found.paths, found.blocks) == (("src/**", "*.sql"), ("git push --force",))
    expect(page.locator(".detail header .tag")).to_have_text(["Pinned", "Guard"])
    expect(page.locator(".detail")).to_contain_text("git push --force")

    page.get_by_label("Project").select_option("shop")
    page.get_by_label("Show").select_option("Guards")
    expect(listed(page)).to_have_text(["Never force a push"])
    page.get_by_label("Show").select_option("Global only")
    press(page, "Clear the search and filters")
    expect(listed(page)).to_have_count(2)
    expect(page.get_by_label("Project")).to_have_value("shop")


def test_what_no_longer_holds_does_not_look_current(visit, memory):
    memory.remember("The sale is on", valid_from="2025-01-01", valid_until="2025-02-01")
    memory.update(memory.remember("Logs rotate weekly").memory.id, status="archived")
    memory.link(2, 1, "related_to")
    page = visit()
    press(page, "Show them all")
    expect(page.locator(".row .tag")).to_have_text(["Archived", "Expired"])
    expect(page.locator(".linked .tag")).to_have_text(["Expired"])


def test_the_briefing_is_the_hooks_own_for_another_project_with_its_team_and_its_hand_off(visit, product):
    with Memory(directory=product.project) as memory:
        memory.share([memory.remember("Never deploy on Fridays").memory.id])
        memory.remember("Always reply in Thai", scope="global")
        project_id = memory.stats().project_id

    product.hook("UserPromptSubmit", "first", prompt="Add a retry to the invoice job")
    product.hook("PostToolUse", "first", tool_name="Edit", tool_input={"file_path": str(product.project / "jobs.py")})
    product.hook("Stop", "first", last_assistant_message="The retry is in; its test is next.")
    injected = product.hook("SessionStart", "second", source="startup")
    assert "Fridays" in injected
    page = visit(f"briefing?host=claude&project={project_id}")
    expect(page.locator(".handoff")).to_contain_text("its test is next")
    assert page.locator(".briefing p").all_text_contents() == injected.split("\n")

    page.get_by_role("link", name="Activity").click()
    with Memory() as memory:
        tokens = memory.stats().last_week.tokens
        assert tokens > 0
        expect(page.get_by_role("row", name="Tokens injected").get_by_role("cell")).to_have_text([str(tokens)] * 2)
        expect(page.locator(".sync")).to_contain_text("Off.")
        memory.sync_init(product.home / "mirrored")
    expect(page.locator(".sync")).to_contain_text("(this machine)")
