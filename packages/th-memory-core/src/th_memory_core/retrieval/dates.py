"""Days and months that a query names, which favour memories from then."""

from __future__ import annotations

from th_memory_core.text.terms import Tokens

_ENGLISH_MONTHS = "january february march april may june july august september october november december"
_THAI_MONTHS = "มกราคม กุมภาพันธ์ มีนาคม เมษายน พฤษภาคม มิถุนายน กรกฎาคม สิงหาคม กันยายน ตุลาคม พฤศจิกายน ธันวาคม"
_MONTHS = {name: n for names in (_ENGLISH_MONTHS, _THAI_MONTHS) for n, name in enumerate(names.split(), start=1)}
_BUDDHIST_ERA = 543


def named_in(tokens: Tokens) -> list[str]:
    """Return parts of dates as `facets.date` takes them."""
    for word in tokens.compounds:
        if len(word) in (7, 10) and word[4] == "-" and word.replace("-", "").isdigit():
            return [word[:4], word[4:7], word[4:10]][: 2 + (len(word) == 10)]
    digits = [word.rstrip("stndrh") for word in tokens.words if word[0].isdigit()]
    numbers = [int(word) for word in digits if word.isdecimal() and len(word) <= 4]
    months = [_MONTHS[word] for word in tokens.all_words if word in _MONTHS and (word != "may" or numbers)]
    months += [month for run in tokens.thai for name, month in _MONTHS.items() if name in run]
    if not months:
        return []
    years = [str(n if n < 2400 else n - _BUDDHIST_ERA) for n in numbers if n >= 1970]
    days = [f"-{months[0]:02}-{n:02}" for n in numbers if 1 <= n <= 31]
    return [*years[:1], f"-{months[0]:02}", *days[:1]]
