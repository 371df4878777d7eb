"""Which prompts the agent is asked to read for something to save or forget."""

import pytest

from th_memory_core.distill.extraction import check_reason


@pytest.mark.parametrize(
    ("prompt", "reason"),
    [
        ("ok do that, and remember it", "statement"),
        ("from now on do it this way", "statement"),
        ("โอเค ทำแบบนั้นแหละ จำไว้ด้วย", "statement"),
        ("I prefer the second option, go with that", "statement"),
        ("the export works. you keep adding comments that repeat the code", "statement"),
        ("can you put a rule in AGENTS.md about signed tags?", "statement"),
        ("跑通了，变量名别用拼音", "statement"),
        ("actually use bun now", "change"),
        ("we dont deploy to heroku anymore", "change"),
        ("เปลี่ยนไปใช้ bun แล้วนะ", "change"),
        ("日志已经换成 logback 了", "change"),
        ("forget that I prefer yarn", "forget"),
        ("can you forget the rule about tabs?", "forget"),
        ("ลืมเรื่อง console.log ไปซะ", "forget"),
        ("忘掉我喜欢 yarn 这件事", "forget"),
        ("tickets are in Linear now", "news"),
        ("ตอนแรกลง Python 3.12 ไว้แล้ว", "news"),
        ("", None),
        ("add a retry to the upload call, and log each failure", None),
        ("forget it, let's do the settings page first", None),
        ("it no longer crashes but the totals are wrong", None),
        ("why do we always rebuild everything?", None),
        ("don't commit yet", None),
        ("the button should always be grey", None),
        ("ลืมไปแล้วว่าเก็บไว้ไฟล์ไหน", None),
        ("我已经改成 8080 端口了，还是连不上", None),
    ],
)
def test_reason(prompt, reason):
    assert check_reason(prompt) == reason
