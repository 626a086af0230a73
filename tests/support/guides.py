"""Follows a guide as its reader would. "Guides" in docs/development.md has the convention."""

import re
import subprocess

from tests.support.waiting import eventually

_STEP = re.compile(
    r"^<!-- setup\n(?P<setup>.*?)^-->$"
    r"|^(?P<skipped><!-- not run: [^\n]+ -->\n+)?"
    r'```(?P<language>\w*)(?: title="(?P<file>[^"]+)")?\n(?P<text>.*?)^```$',
    re.MULTILINE | re.DOTALL,
)


class Reader:
    """A shell in a folder, whose variables last from one block to the next."""

    def __init__(self, folder, env):
        self.folder, self.env, self.commands = folder, env, 0
        self._variables = folder.parent / f"{folder.name}.variables"
        self._variables.write_text("")

    def follow(self, page):
        for step in _STEP.finditer(page):
            if step["skipped"]:
                continue
            if step["file"]:
                path = self.folder / step["file"]
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(step["text"])
            elif step["setup"] or step["language"] == "sh":
                script = step["setup"] or step["text"]
                done = self._run(script)
                assert done.returncode == 0, f"{script}\n{done.stdout}"
            elif step["language"] == "console":
                for command, shown in re.findall(
                    r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", step["text"], re.MULTILINE
                ):
                    self._expect(command, shown)

    def _expect(self, command, shown):
        def prints_it():
            done = self._run(command)
            assert shows(done.stdout, shown) if shown.strip() else done.returncode == 0, (
                f"$ {command}\n{done.stdout}"
            )
            return True

        eventually(prints_it, timeout=45)

    def _run(self, script):
        self.commands += 1
        frame = f'. "$1"; trap \'export -p > "$1"\' EXIT; set -aeo pipefail\n{script}'
        return subprocess.run(
            ["bash", "-c", frame, "bash", self._variables],
            cwd=self.folder,
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=180,
        )


def shows(output, shown):
    """Whether each shown line is a line of the output, where `...` stands for any text."""
    printed = [" ".join(line.split()) for line in output.splitlines()]
    wanted = (" ".join(line.split()) for line in shown.splitlines() if line.strip())
    patterns = (".*".join(map(re.escape, line.split("..."))) for line in wanted)
    return all(any(re.fullmatch(each, line) for line in printed) for each in patterns)
