"""What a whole turn leaves in the store when the agent saves nothing."""

import time

import pytest

from th_memory_core import hook


@pytest.fixture
def clock():
    return time.time


@pytest.fixture
def session(db, memory):
    return hook.Session(host="claude", session_id="s1", store_path=str(db))


class Turn:
    def __init__(self, memory, session, text):
        self.is_checked = "<memory-check>" in hook.prompt(session, text).context
        hook.turn_ended(session, "Done.")
        stored = sorted((hit.memory for hit in memory.browse(everywhere=True).hits), key=lambda one: one.id)
        self.firm = [one.content for one in stored if not one.tentative]
        self.tentative = [one.content for one in stored if one.tentative]


@pytest.fixture
def turn(memory, session):
    return lambda text: Turn(memory, session, text)


@pytest.mark.parametrize(
    ("prompt", "kept"),
    [
        ("Please remember that the API sits behind a VPN.", "the API sits behind a VPN"),
        ("Can you remember that I use neovim?", "I use neovim"),
        ("remember I'm on Windows", "I'm on Windows"),
        ("Remember to always sign tags", "always sign tags"),
        ("Remember this for later: the VPN is required", "the VPN is required"),
        ("Our oldest Node is 20, remember that", "Our oldest Node is 20"),
        ("Fix the header. Remember that tags are signed.", "tags are signed"),
        ("the build is broken\n\nfix it\nRemember that tags are signed", "tags are signed"),
        ("Bump the version and remember that tags are signed", "tags are signed"),
        ("Remember that staging is slow, and add a retry", "staging is slow"),
        ("Fix the header.\nThings to remember:\n- staging resets nightly", "staging resets nightly"),
        ("The cache is warm. " * 40 + "Remember that tags are signed.", "tags are signed"),
        ("Remember that the save button is on the left", "the save button is on the left"),
        ("Remember that time zones are stored as UTC", "time zones are stored as UTC"),
        ("Remember that for Python files, we use ruff", "for Python files, we use ruff"),
        ("Remember that the demo is tomorrow", "the demo is tomorrow"),
        ("จำไว้ว่าโปรเจกต์นี้ใช้ ruff", "โปรเจกต์นี้ใช้ ruff"),
        ("แก้ปุ่มให้หน่อย. กรุณาจำไว้ว่าคิวมีสองสถานะ", "คิวมีสองสถานะ"),
        ("จำไว้ว่าเราใช้ pnpm แล้วช่วยแก้ปุ่มให้หน่อย", "เราใช้ pnpm"),
        ("จำไว้\nฐานข้อมูลรายงานอ่านได้อย่างเดียว", "ฐานข้อมูลรายงานอ่านได้อย่างเดียว"),
        ("จำไว้ว่าเก็บปีเป็น ค.ศ. เท่านั้น", "เก็บปีเป็น ค.ศ. เท่านั้น"),
        ("请记住，生产数据库是只读的。", "生产数据库是只读的"),
        ("帮我修一下登录。记住我们用 pnpm", "我们用 pnpm"),
        ("记住这个：端口是 8081", "端口是 8081"),
    ],
)
def test_a_plain_request_is_firm_without_its_lead_in_or_the_task(turn, prompt, kept):
    done = turn(prompt)
    assert (done.firm, done.tentative) == ([kept], [])


@pytest.mark.parametrize(
    "prompt",
    [
        "remember to run the tests after this",
        "don't forget the button",
        "don't forget that the list can be empty",
        "remember when we used Jest",
        "do you remember that we use pnpm",
        "remember that helper you wrote for dates",
        "remember we still need to fix the footer",
        "remember that for now we only touch the frontend",
        "Remember: don't change any code",
        "the app should remember that the user closed the banner",
        "fyi\n\nSetting up barctl\n\nRemember that certificates must be turned off.",
        "อย่าลืมรันเทสด้วยนะ",
        "อย่าลืมว่าปุ่มต้องเป็นสีแดง",
        "จำได้ไหมว่าเราใช้ pnpm",
        "จดไว้ใน README ด้วย",
        "ช่วยจำรหัสผ่านของผู้ใช้ในหน้า login",
        "别忘了跑测试",
        "你还记得我们用 pnpm 吗",
        "记住密码功能没生效",
        "记住，不要修改其他代码",
    ],
)
def test_a_figure_of_speech_or_a_limit_on_the_task_is_not_firm(turn, prompt):
    assert turn(prompt).firm == []


@pytest.mark.parametrize(
    "prompt",
    [
        "From now on write tests first",
        "Never push to main",
        "I prefer early returns",
        "we switched from yarn to pnpm",
        "ต่อไปห้ามใช้ inline style",
        "以后不要直接改 main 分支",
    ],
)
def test_a_rule_is_only_proposed(turn, prompt):
    done = turn(prompt)
    assert (done.firm, done.tentative, done.is_checked) == ([], [prompt], True)


@pytest.mark.parametrize(
    ("earlier", "pointer"),
    [
        ("Skip the changelog until release", "Please remember that for later sessions."),
        ("Skip the changelog until release", "Remember this for future conversations, thanks"),
        ("Skip the changelog until release", "Remember that rule for next time"),
        ("Skip the changelog until release", "Remember that, and fix the footer"),
        ("Skip the changelog until release", "Remember that. Run the tests"),
        ("Skip the changelog until release", "Remember that so I don't have to say it again"),
        ("Skip the changelog until release", "Remember that when you write the docs"),
        ("Skip the changelog until release", "Remember that as well"),
        ("ข้าม changelog จนกว่าจะ release", "จำไว้ด้วยสำหรับครั้งหน้า"),
        ("ข้าม changelog จนกว่าจะ release", "จำไว้นะ คราวหน้าจะได้ไม่ต้องบอกอีก"),
        ("ข้าม changelog จนกว่าจะ release", "จำอันนี้ไว้ด้วย"),
        ("发布前跳过更新日志", "请记住这一点，以后的会话也要用"),
        ("发布前跳过更新日志", "记住，下次别再犯"),
        ("发布前跳过更新日志", "记住我说的话"),
    ],
)
@pytest.mark.parametrize("is_alone", [False, True])
def test_a_request_that_only_points_back_is_left_to_the_agent(turn, earlier, pointer, is_alone):
    done = turn(pointer if is_alone else f"{earlier}. {pointer}")
    assert (done.firm, done.is_checked) == ([], True)
    assert done.tentative in ([], [earlier])


@pytest.mark.parametrize(
    "prompt",
    [
        "ต่อไปมาดู caching กันดีกว่า",
        "ต่อไปทำหน้า login ได้เลย",
        "ต่อไปต้องทำหน้า login",
        "把这个问题写进文档，以后不要再犯",
        "改好了，以后不要再犯同样的错误",
        "คราวหน้าอย่าพลาดอีกนะ",
        "never make the same mistake again",
        "อย่าไปแตะ",
        "อย่าพึ่งลบตารางนี้",
        "อย่าเพิ่งลบตารางนี้",
        "暂不删除，不要动",
        "don't drop the table yet",
    ],
)
def test_next_and_not_yet_and_a_ban_on_nothing_are_no_rules(turn, prompt):
    done = turn(prompt)
    assert (done.firm, done.tentative) == ([], [])


@pytest.mark.parametrize(
    "prompt",
    [
        "app/legacy อย่าไปแตะ",
        "packages/billing/src/legacy ห้ามแก้โดยไม่ถาม",
        "โฟลเดอร์ migrations ของเก่า ห้ามลบ",
        "อย่าพึ่งพา cache ในเทส",
        "app/legacy 不要动",
        "app/legacy, never touch",
    ],
)
def test_a_ban_keeps_what_it_is_about(turn, prompt):
    assert turn(prompt).tentative == [prompt]


@pytest.mark.parametrize(
    ("rule", "is_dated"),
    [
        *((f"ห้าม deploy prod {when}", True) for when in ("จนถึงวันจันทร์", "ก่อนศุกร์", "ถึงวันที่ 15", "จนถึงเดือนมีนาคม")),
        *((f"ห้าม deploy prod {when}", False) for when in ("ทุกวันศุกร์", "วันจันทร์ถึงวันศุกร์", "ก่อนรันเทส")),
        *((f"don't deploy prod {when}", True) for when in ("until Monday", "till Fri", "before the 15th", "until May")),
        *((f"don't deploy prod {when}", False) for when in ("on Fridays", "before the tests pass")),
        *((f"不要在{when} deploy prod", True) for when in ("周一之前", "星期五前", "15号之前", "年底前")),
        *((f"不要在{when} deploy prod", False) for when in ("每周五之后", "周一到周五")),
    ],
)
def test_a_limit_in_time_is_shown_with_the_day_it_was_set(memory, session, turn, rule, is_dated):
    assert turn(rule).tentative == [rule]
    memory.confirm(1)
    briefing = hook.start(session.replace(session_id="s2")).context
    assert rule in briefing
    assert (f"{rule} (stated 20" in briefing) == is_dated


@pytest.mark.parametrize(
    ("old", "task", "switch"),
    [
        ("Use yarn", "Fix the build. ", "We switched from yarn to pnpm"),
        ("Use yarn", "fix the build\n", "we no longer use yarn"),
        ("The staging port is 8443", "", "the staging port moved from 8443 to 9443"),
        ("ใช้ yarn", "แก้ build ให้หน่อย ", "เราเปลี่ยนจาก yarn เป็น pnpm แล้ว"),
        ("ใช้ yarn", "", "ใช้ pnpm แทน yarn แล้ว"),
        ("我们用 yarn", "帮我修一下构建。", "我们已经从 yarn 换成 pnpm 了"),
        ("我们用 yarn", "", "以后用 pnpm 代替 yarn"),
    ],
)
def test_a_switch_that_names_a_memory_replaces_it(memory, turn, old, task, switch):
    memory.remember(old)
    done = turn(task + switch)
    assert (done.firm, done.tentative) == ([switch], [])


@pytest.mark.parametrize(
    "prompt",
    [
        "we moved to pnpm",
        "we switched from yarn to pnpm, but switched back",
        "we switched the docs site from yarn to pnpm",
        "hm\n\nOur story\n\nWe switched from yarn to pnpm.",
    ],
)
def test_any_other_switch_leaves_the_memory(memory, turn, prompt):
    memory.remember("Use yarn")
    assert turn(prompt).firm == ["Use yarn"]
