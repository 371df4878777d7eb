"""Finding a section's lines in Markdown files, without a Markdown library, which the hook has no time to load."""

# Spelled out, since the module that masks is slow to load too.
_MASK = "[REDACTED]"


class Outline:
    """The lines of some files, each under its chain of headings."""

    def __init__(self, texts: list[str]) -> None:
        self._under: dict[tuple[str, ...], list[str]] = {}
        self._whole: set[tuple[str, ...]] = set()
        self._lines: set[str] = set()
        for text in dict.fromkeys(texts):
            for chain, lines in _outline(_lines(text)):
                self._under.setdefault(chain, []).extend(lines)
                self._whole.add((*chain, *lines))
                self._lines.update(chain, lines)

    def has(self, section: str) -> bool:
        """Whether each of its lines stands here under the same headings. A masked secret matches any text."""
        # Most sections are not there at all, or are all that stands under a heading.
        last = section.rstrip().rpartition("\n")[2] if self._lines else ""
        if not (last and (last in self._lines or _MASK in last or _is_underline(last))):
            return False
        if tuple(filter(None, lines := _lines(section))) in self._whole:
            return True
        return all(self._has_lines(chain, under) for chain, under in _outline(lines))

    def _has_lines(self, chain: tuple[str, ...], lines: list[str]) -> bool:
        """They must come in order, so that a rule does not pass for one under another lead-in."""
        chains = [chain] if chain in self._under else []
        if not chains and _MASK in "".join(chain):
            chains = [one for one in self._under if len(one) == len(chain) and all(map(_matches, chain, one))]
        for one in chains:
            rest = iter(self._under[one])
            if all(any(_matches(line, other) for other in rest) if _MASK in line else line in rest for line in lines):
                return True
        return False


def _lines(text: str) -> list[str]:
    return list(map(str.rstrip, text.rstrip().splitlines()))


def _outline(lines: list[str]) -> list[tuple[tuple[str, ...], list[str]]]:
    """Return each chain of headings, with the lines that stand right under it and are not blank."""
    levels: list[int] = []
    chain: tuple[str, ...] = ()
    under: list[str] = []
    outline, fence, previous = [(chain, under)], "", ""
    for line in lines:
        if not line:
            previous = ""
            continue
        level, bare = 0, line.lstrip()
        if fence:
            fence = "" if bare.startswith(fence) and not bare.strip(fence[0]) else fence
            bare = ""
        elif bare[0] not in "#`~=-":
            pass
        elif bare[0] == "#":
            words = bare.lstrip("#")
            level = len(bare) - len(words) if words[:1] in " \t" and len(line) - len(bare) < 4 else 0
        elif bare.startswith(("```", "~~~")) and "`" not in (words := bare.lstrip(bare[0])):
            fence, bare = bare[: len(bare) - len(words)], ""
        elif previous and bare[-1] in "=-" and _is_underline(line) and not previous.startswith(("- ", "* ", "|", ">")):
            level, line = 1 if bare[0] == "=" else 2, under.pop()
        if 0 < level < 7:
            while levels and levels[-1] >= level:
                levels.pop()
            chain, under, bare = (*chain[: len(levels)], line), [], ""
            levels.append(level)
            outline.append((chain, under))
        else:
            under.append(line)
        previous = bare
    return outline


def _is_underline(line: str) -> bool:
    return line[0] in "=-" and not line.strip(line[0])


def _matches(masked: str, line: str) -> bool:
    """Whether `line` may be what `masked` was before its secrets were masked."""
    first, *others = masked.split(_MASK)
    if not others or not line.startswith(first):
        return masked == line
    rest = line[len(first) :]
    for part in others[:-1]:
        if part not in rest:
            return False
        rest = rest[rest.index(part) + len(part) :]
    return rest.endswith(others[-1])
