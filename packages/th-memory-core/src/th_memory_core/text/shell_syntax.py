"""Splitting a command line of a POSIX shell or PowerShell into its simple commands. It never raises.

`shlex` knows no here-documents, substitutions or PowerShell, and imports `re`.
"""

from __future__ import annotations

MAX_CHARACTERS = 20_000
_MAX_DEPTH = 8
_BLANKS = " \t\r"


class SimpleCommand:
    """Its words without their quotes, and the files that its redirections name."""

    def __init__(self, subshell: tuple[int, ...]) -> None:
        self.subshell = subshell
        """Where each of the parentheses around it opens."""
        self.words: list[str] = []
        self.inputs: list[str] = []
        self.outputs: list[str] = []


def split(line: str, *, powershell: bool = False) -> list[SimpleCommand]:
    """Quoted text, comments and here-documents are no commands, but a substitution inside double quotes is."""
    scanner = _Scanner(line[:MAX_CHARACTERS], powershell)
    scanner.read_list(closer="")
    return scanner.commands


class _Scanner:
    def __init__(self, text: str, powershell: bool) -> None:
        self.text = text
        self.position = 0
        self.commands: list[SimpleCommand] = []
        self._escape = "`" if powershell else "\\"
        self._separators = ";&|\n(){}" if powershell else ";&|\n()"
        self._here_documents: list[str] = []
        self._subshell: tuple[int, ...] = ()

    def read_list(self, closer: str) -> None:
        """Read commands up to `closer`. What is nested too deep is left unread."""
        self._subshell += (self.position,)
        if len(self._subshell) > _MAX_DEPTH:
            self.position = len(self.text)
        command = SimpleCommand(self._subshell)
        while (character := self._peek()) and not self._take(closer):
            if character in _BLANKS:
                self.position += 1
            elif character in self._separators and not self._at("&>"):
                command = self._finish(command)
                self.position += 1
                if character == "(":
                    self.read_list(")")
                elif character == "\n":
                    self._skip_here_documents()
            elif not self._skip_comment_or_continuation():
                self._read_argument(command, closer)
        self._finish(command)
        self._subshell = self._subshell[:-1]

    def _finish(self, command: SimpleCommand) -> SimpleCommand:
        if command.words or command.outputs:
            self.commands.append(command)
        return SimpleCommand(self._subshell)

    def _skip_comment_or_continuation(self) -> bool:
        if self._take("<#"):
            self._read_until("#>")
        elif self._take("#"):
            self.position = (self.text.find("\n", self.position) + 1 or len(self.text) + 1) - 1
        else:
            return self._take(f"{self._escape}\n", f"{self._escape}\r\n")
        return True

    def _read_argument(self, command: SimpleCommand, closer: str) -> None:
        if self._peek() in "0123456789&*" and self._peek(1) in ("<", ">"):
            self.position += 1
        if self._take("<<<", ">&", "<&"):
            target: list[str] = []
        elif self._take("<<-", "<<"):
            target = self._here_documents
        elif self._take(">>", ">|", ">"):
            target = command.outputs
        else:
            target = command.inputs if self._take("<") else command.words
        while self._take(*_BLANKS):
            pass
        target.append(self._read_word(closer))

    def _read_word(self, closer: str) -> str:
        word = ""
        ends = f"{_BLANKS}{self._separators}<>{closer}"
        while (character := self._peek()) and character not in ends:
            if self._take("@'\n", "@'\r\n", '@"\n', '@"\r\n'):  # PowerShell's here-string.
                word += self._read_until("\n'@" if "'" in self.text[self.position - 3 : self.position] else '\n"@')
            elif self._take("$'"):
                word += self._read_quoted("'")
            elif self._take("'"):
                word += self._read_until("'")
            elif self._take('"'):
                word += self._read_quoted('"')
            elif self._take("=("):  # An array holds words, not a command.
                known = len(self.commands)
                self.read_list(")")
                del self.commands[known:]
                word += "="
            elif character == "\\" and word and (self._peek(1).isalnum() or self._peek(1) == "."):
                word += self._next()  # Nobody escapes a letter, so this is a Windows path.
            elif self._take(self._escape):
                word += self._next().strip("\n")
            else:
                word += self._read_substitution() or self._next()
        return word

    def _read_quoted(self, quote: str) -> str:
        pieces = []
        while self._peek() and not self._take(quote):
            if self._peek() == self._escape and self._peek(1) in (quote, self._escape, "$", "`"):
                self.position += 1
                pieces.append(self._next())
            else:
                pieces.append((quote == '"' and self._read_substitution()) or self._next())
        return "".join(pieces)

    def _read_substitution(self) -> str:
        """Return `$` in place of a value that only running the line would tell."""
        if self._peek() not in ("$", "`"):
            return ""
        if self._take("$(("):
            self._read_until("))")
        elif self._take("${"):
            self._read_until("}")
        elif self._take("$("):
            self.read_list(")")
        elif self._escape != "`" and self._take("`"):
            self.read_list("`")
        else:
            return ""
        return "$"

    def _skip_here_documents(self) -> None:
        for delimiter in self._here_documents:
            while self._peek() and self._read_until("\n").strip() != delimiter:
                pass
        self._here_documents.clear()

    def _read_until(self, end: str) -> str:
        start, found = self.position, self.text.find(end, self.position)
        stop = len(self.text) if found < 0 else found
        self.position = stop + len(end)
        return self.text[start:stop]

    def _peek(self, ahead: int = 0) -> str:
        return self.text[self.position + ahead : self.position + ahead + 1]

    def _next(self) -> str:
        self.position += 1
        return self._peek(-1)

    def _at(self, symbol: str) -> bool:
        return self.text.startswith(symbol, self.position)

    def _take(self, *symbols: str) -> bool:
        for symbol in symbols:
            if symbol and self._at(symbol):
                self.position += len(symbol)
                return True
        return False
