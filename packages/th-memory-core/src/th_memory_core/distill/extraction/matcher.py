"""Matching the rules of a text's languages. A language is loaded only for text in its script."""

from th_memory_core.distill.extraction.english import ENGLISH
from th_memory_core.distill.extraction.rules import Rule


class Rules:
    """The rules of the scripts that occur in a text, for matching parts of that text."""

    # A hook reads one prompt for several purposes, and each takes over the keywords that the last one found.
    _last: "Rules | None" = None

    def __init__(self, text: str) -> None:
        self._text = text.lower().replace("’", "'")
        self._rules = list(ENGLISH)
        last = Rules._last
        self._present: dict[str, list[tuple[Rule, str]]] = last._present if last and last._text == self._text else {}
        Rules._last = self
        letters = () if text.isascii() else set(text)
        if any("ก" <= letter <= "ฮ" for letter in letters):
            from th_memory_core.distill.extraction.thai import THAI

            self._rules += THAI
        if any("\u4e00" <= letter <= "\u9fff" for letter in letters):
            from th_memory_core.distill.extraction.chinese import CHINESE

            self._rules += CHINESE

    def present(self, sign: str) -> list[tuple[Rule, str]]:
        """Return the keywords of a sign that occur anywhere in the text, each with its rule."""
        if sign not in self._present:
            rules = [rule for rule in self._rules if rule.sign == sign]
            self._present[sign] = [(rule, keyword) for rule in rules for keyword in rule.keywords_in(self._text)]
        return self._present[sign]

    def may_have(self, signs: str) -> bool:
        """Say, without a regular expression, whether any clause of the text could show any of the signs."""
        return any(map(self.present, signs.split()))

    def spans(self, sign: str, clause: str) -> list[tuple[int, int]]:
        return [span for rule, keyword in self.present(sign) for span in rule.spans(keyword, clause)]

    def has(self, signs: str, *clauses: str) -> bool:
        """Say whether any of the clauses shows any of the signs, which are separated by spaces."""
        for sign in signs.split():
            for rule, keyword in self.present(sign):
                if any(rule.spans(keyword, clause) for clause in clauses):
                    return True
        return False
