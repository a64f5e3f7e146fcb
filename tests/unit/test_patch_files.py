"""No part of a user's patch is dropped in silence. The patches come from the real git and diff."""

import subprocess

import pytest

from edgeprov.builds import patches

LINES = "".join(f"line {number}\n" for number in range(30))
COMMIT = "git add -A; git -c user.name=Test -c user.email=test@example.invalid commit -qm"
EDIT = "sed -i 's/line 3$/three/; s/line 25/twenty-five/' text"


@pytest.fixture
def output_of(tmp_path):
    """Gives the patch that a script prints. It starts in the git repository `b`, a copy of `a`."""
    (tmp_path / "a").mkdir()
    (tmp_path / "a/text").write_text(LINES)
    (tmp_path / "a/binary").write_bytes(b"\0old")
    start = f"cp -R a b; cd b; git init -q; {COMMIT} first; {EDIT}"

    def run(script):
        done = subprocess.run(["sh", "-c", f"{start}; {script}"], cwd=tmp_path, capture_output=True)
        (tmp_path / "fix.patch").write_bytes(done.stdout)
        return tmp_path / "fix.patch"

    return run


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        (r"printf '\0new' >binary; git diff", "line 3: This change is not a unified diff"),
        (r"printf '\0new' >binary; git diff --binary", "is not a unified diff of text"),
        ("echo x >new; cd ..; diff -ru -x .git a b", "is not a unified diff of text"),
        ("git diff; cd ..; diff -c a/text b/text", "is not a unified diff of text"),
        ("git diff; echo +added", "line 23: The line is outside its hunk"),
        ("git diff; echo; echo '-line 29'", "line 24: The line is outside its hunk"),
        (f"{COMMIT} fix; git format-patch -1 --stdout; echo +added", "is outside its hunk"),
    ],
)
def test_a_part_that_would_be_skipped_is_refused(output_of, script, cause):
    with pytest.raises(ValueError, match=f"fix.patch, .*{cause}"):
        patches.read(output_of(script))


def test_a_series_with_any_text_in_it_applies_whole(output_of, tmp_path):
    message = "'Fix\n\n- one\n+ two'"
    odd_lines = r"printf -- '-- \n++ x\nGIT binary patch\nno end' >new"
    script = f"{COMMIT} {message}; {odd_lines}; {COMMIT} {message}; git format-patch -2 --stdout"
    patches.apply([output_of(script)], tmp_path / "a")
    assert subprocess.run(["diff", "-r", "-x", ".git", "a", "b"], cwd=tmp_path).returncode == 0
