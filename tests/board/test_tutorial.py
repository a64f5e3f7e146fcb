"""docs/tutorial.md, run as it is written.

- A block that follows "as `NAME`:" is a file to save.
- Any other `sh` block holds commands. Each must succeed, unless its comment says that it fails.
- A `text` block holds lines that the commands before it print, where `...` stands for any text.
"""

import re
import subprocess
from pathlib import Path

from support.lab import REPOSITORY, SCRIPTS, Run

BLOCK = re.compile(r"(?:as `(\S+)`:\n\n)?^```(\w+)\n(.*?)^```", re.DOTALL | re.MULTILINE)


class Terminal:
    def __init__(self, home, env):
        home.mkdir()
        self.folder = home
        self.last_folder = home / ".pwd"
        self.env = env | {"HOME": str(home), "PATH": f"{SCRIPTS}:{env['PATH']}"}

    def type(self, command):
        """Run a command in the folder where the last one ended, and return its output."""
        script = f'{command}\nstatus=$?\nprintf %s "$PWD" >~/.pwd\nexit $status'
        done = subprocess.run(
            ["sh", "-c", script], cwd=self.folder, env=self.env, capture_output=True, text=True
        )
        run = Run(done.returncode, done.stdout, done.stderr)
        assert run.status == int(command.endswith("# This fails.")), (command, run)
        self.folder = Path(self.last_folder.read_text())
        return run.stdout


def assert_shown(expected, output):
    pattern = ".*".join(map(re.escape, " ".join(expected.split()).split("...")))
    lines = [" ".join(line.split()) for line in output.splitlines()]
    assert any(re.fullmatch(pattern, line) for line in lines), f"{expected}\nis not in:\n{output}"


def test_its_commands_print_what_it_shows(lab, tmp_path):
    installation, *blocks = BLOCK.findall((REPOSITORY / "docs/tutorial.md").read_text())
    assert installation[2].startswith("uv tool install")  # test_installed.py covers that.
    terminal = Terminal(tmp_path / "home", lab.env)
    output = ""
    for file, language, text in blocks:
        if file:
            (terminal.folder / file).write_text(text)
        elif language == "text":
            for line in text.splitlines():
                assert_shown(line, output)
        else:
            output = "".join(map(terminal.type, text.splitlines()))
    assert "done: stop the service fahrenheit" in output
