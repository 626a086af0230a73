"""How the demo looks. Every line is literal text, never markup."""

from rich.console import Console
from rich.rule import Rule
from rich.text import Text

from common.text import printable
from devtools.sandbox.kubectl import Result

_WIDEST = 100


class Transcript:
    def __init__(self) -> None:
        self._console = Console(highlight=False)
        if self._console.width > _WIDEST or not self._console.is_terminal:
            self._console.width = _WIDEST

    def heading(self, title: str) -> None:
        self._console.print()
        self._console.print(Rule(Text(title, "bold"), align="left", style="cyan"))

    def prose(self, text: str) -> None:
        self._console.print()
        self._console.print(Text(" ".join(text.split())))

    def command(self, line: str, stdin: str = "") -> None:
        self._console.print()
        self._lines(f"$ {line} <<EOF" if stdin else f"$ {line}", "bold cyan")
        if stdin:
            self._lines(f"{stdin.rstrip()}\nEOF", "cyan")

    def result(self, result: Result) -> None:
        self._lines(result.stderr, "yellow" if result.ok else "red")
        self._lines(result.stdout, "")

    def _lines(self, text: str, style: str) -> None:
        for line in text.rstrip().splitlines():
            literal = Text(f"  {printable(line.expandtabs())}", style)
            self._console.print(literal, soft_wrap=True)
