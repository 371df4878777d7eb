"""What a memory's wording says of it. Mostly plain string tests, since the hook runs them on every line.

The index records some of the answers, so raise `postings.VERSION` after changing an order, a ban or a language.
"""

from __future__ import annotations

from functools import lru_cache

_PUNCTUATION = str.maketrans({**dict.fromkeys(',.;:!?()"“”*`', " "), "’": "'"})
_LEADS = (" please ", " we ", " you ")
_ORDERS = (" always ", " never ", " don't ", " dont ", " do not ", " must ", " avoid ", " ask ")
_UNSPACED_ORDERS = ("ห้าม", "อย่า", "ต้อง", "ไม่ต้อง", "不要", "禁止", "严禁", "切勿", "必须", "永远", "始终")
_BANS = (
    *(" never ", " don't ", " dont ", " do not ", " must not ", " mustn't ", " should not ", " shouldn't ", " avoid "),
    *(" may not ", " not to ", " no one ", " nobody ", " forbidden ", " off limits ", " off-limits ", " read-only "),
    *(" hands off ", " stay out ", " keep out ", " alone ", " untouched ", " no edit", " no change", " no manual "),
    *(
        "ห้าม",
        "อย่า",
        "ไม่ต้อง",
        "ไม่ควร",
        "ไม่ให้",
        "不要",
        "禁止",
        "严禁",
        "切勿",
        "不得",
        "不准",
        "不许",
        "不能",
        "别动",
        "别改",
    ),
)
# These two only start like the Thai for "don't" and "must".
_LOOK_ALIKES = ("อย่าง", "ต้องการ")
_REPLYING = (" answer", " repl", " respon", " speak", " talk", " explain", "ตอบ", "คุย", "回答", "回复", "交流")
_LANGUAGES = (" thai ", " english ", " chinese ", " japanese ", " korean ", "ภาษา", "中文", "英文")
_ASKING = tuple(f" {word} " for word in "what what's which why how where when who did does is are can do".split())
_UNSPACED_ASKING = ("อะไร", "ทำไม", "ยังไง", "ไหน", "ไหม", "มั้ย", "เท่าไ", "什么", "怎么", "哪", "吗")
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_PERIODS = ("week", "weekend", "month", "quarter", "year", "sprint", "morning", "afternoon", "evening", "night")
_COUNTED_PERIODS = ("day", "days", "week", "weeks", "month", "months")
_RELATIVE_WORDS = frozenset(("today", "tonight", "tomorrow", "yesterday", "ago"))
# After one of these, a month or a day of one is a limit. By themselves "may", "sat" and "2nd" are other words.
_LIMITS = ("until", "till", "til", "through", "before", "after", "by")
_DATE_WORDS = frozenset(
    """january february march april may june july august september october november december jan feb mar apr jun jul aug
    sep sept oct nov dec mon tue tues wed thu thur thurs fri sat sun weekend""".split()
)
# Any text with one of the words above has one of these.
_TIME_PARTS = (
    *("day", "night", "morrow", " ago", "week", "month", "quarter", "year", "sprint", "ning", "noon"),
    *(f"{limit} " for limit in _LIMITS),
)
_THAI_RELATIVE = ("วันนี้", "คืนนี้", "พรุ่งนี้", "มะรืน", "เมื่อวาน", "สิ้นเดือน", "สิ้นปี", "สิ้นสัปดาห์")
_THAI_PERIODS = ("สัปดาห์", "อาทิตย์", "เดือน", "ปี", "จันทร์", "อังคาร", "พุธ", "พฤหัส", "ศุกร์", "เสาร์")
_THAI_WHICH = ("หน้า", "นี้", "ที่แล้ว", "บดีหน้า", "บดีนี้")
_THAI_LIMITS = ("ถึง", "จน", "จนกว่าจะ", "ก่อน", "หลัง", "หลังจาก", "ภายใน")
_THAI_DATES = tuple(
    """จันทร์ อังคาร พุธ พฤหัส ศุกร์ เสาร์ อาทิตย์ ที่# มกรา กุมภา มีนา เมษา พฤษภา มิถุนา กรกฎา สิงหา กันยา ตุลา พฤศจิกา
    ธันวา""".split()
)
_CHINESE_DATES = (
    *(week + day for week in ("周", "週", "星期", "礼拜") for day in "一二三四五六日天末"),
    "#号",
    "#月",
    "#日",
)
_CHINESE_TIME_PARTS = "天晚年月周週期礼号日"
_CHINESE_LIMITS = ("前", "之前", "以前", "后", "之后", "以后", "为止", "再")
_CHINESE_RELATIVE = (
    *("今天", "今晚", "明天", "后天", "昨天", "前天", "今年", "明年", "去年", "月底", "年底", "本月"),
    *(which + period for which in "上下本这" for period in ("周", "星期", "个月", "个星期")),
)


def is_order(text: str) -> bool:
    """Whether it opens as a rule does: "Never push to main"."""
    plain = _plain(text[:40])
    for lead in _LEADS:
        plain = " " + plain.removeprefix(lead).lstrip()
    return plain.startswith(_ORDERS) or plain.lstrip().startswith(_UNSPACED_ORDERS)


def forbids(text: str) -> bool:
    plain = _plain(text)
    return plain.startswith(" no ") or any(ban in plain for ban in _BANS)


def sets_reply_language(text: str) -> bool:
    plain = _plain(text.replace("_", " "))
    return any(name in plain for name in _LANGUAGES) and any(verb in plain for verb in _REPLYING)


def is_question(text: str) -> bool:
    plain = _plain(text)
    return "?" in text or "？" in text or plain.startswith(_ASKING) or any(word in plain for word in _UNSPACED_ASKING)


@lru_cache(maxsize=64)  # A reply measures its lines before it writes them.
def has_relative_date(text: str) -> bool:
    """Whether it names a time, such as "next Monday", that means nothing without the day on which it was said."""
    if not text.isascii() and (_has_thai_date(text) or _has_chinese_date(text)):
        return True
    # Thai is slow to search, and none of it is sought here.
    if not any(map(text.encode("ascii", "ignore").decode().lower().__contains__, _TIME_PARTS)):
        return False
    words = _plain(text).replace("'s ", " ").split()
    return any(
        word in _RELATIVE_WORDS
        or (word in _WEEKDAYS and before not in ("every", "each"))
        or (word in _PERIODS and (before in ("next", "last", "this", "coming") or (lead, before) == ("end", "of")))
        or (word in _COUNTED_PERIODS and lead in ("in", "next"))
        or ((word in _DATE_WORDS or _is_ordinal(word)) and (lead if before == "the" else before) in _LIMITS)
        for lead, before, word in zip(["", "", *words], ["", *words], words, strict=False)
    )


def _is_ordinal(word: str) -> bool:
    return word[:-2].isdecimal() and word.endswith(("st", "nd", "rd", "th"))


def _has_thai_date(text: str) -> bool:
    """A limit is as in "until Monday", but not "before every Monday" or "Monday to Friday"."""
    relative = [period + which for period in _THAI_PERIODS if period in text for which in _THAI_WHICH]
    if any(map(text.__contains__, (*_THAI_RELATIVE, *relative))):
        return True
    text = text.replace(" ", "")
    if not any(map(text.__contains__, _THAI_LIMITS)):
        return False
    text = _without_numbers(text)
    for date in filter(text.__contains__, _THAI_DATES):
        lead = text.partition(date)[0].removesuffix("วัน").removesuffix("เดือน")
        if lead.endswith(_THAI_LIMITS) and "ทุก" not in lead and not any(map(lead.__contains__, _THAI_DATES)):
            return True
    return False


def _has_chinese_date(text: str) -> bool:
    if not any(map(text.__contains__, _CHINESE_TIME_PARTS)):
        return False
    if any(map(text.__contains__, _CHINESE_RELATIVE)):
        return True
    text = _without_numbers(text.replace(" ", ""))
    for date in filter(text.__contains__, _CHINESE_DATES):
        lead, _, rest = text.partition(date)
        is_limit = rest.startswith(_CHINESE_LIMITS) or lead.endswith(("到", "至", "截止"))
        if is_limit and "每" not in lead and not lead[:-1].endswith(_CHINESE_DATES):
            return True
    return False


def _without_numbers(text: str) -> str:
    for digit in "0123456789":  # Quicker than `translate` on Thai, and than importing `re`.
        text = text.replace(digit, "#")
    return text.replace("##", "#")


def _plain(text: str) -> str:
    plain = f" {' '.join(text.lower().translate(_PUNCTUATION).split())} "
    for word in () if plain.isascii() else _LOOK_ALIKES:
        plain = plain.replace(word, "…")
    return plain
