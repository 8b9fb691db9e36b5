import io
from contextlib import redirect_stderr

from bukva.cli.common import progress_bar, say


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_a_terminal_gets_a_bar_whose_total_may_grow_and_messages_on_lines_of_their_own():
    with redirect_stderr(Terminal()) as terminal, progress_bar("reading") as show:
        show(0, None, "")
        show(1, 2, "")
        show(1, 4, "{note}")
        say("a page is blank")
    shown = terminal.getvalue().replace("\n", "\r").split("\r")
    after = shown[shown.index("a page is blank") :]
    assert any(line.startswith("reading  25%") and "{note}" in line for line in after)
    assert not shown[-2].strip()  # the bar is wiped at the end
