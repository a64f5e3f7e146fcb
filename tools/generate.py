"""Write the files that are generated from the code. Run: python -m tools.generate"""

from pathlib import Path

from edgeprov.config.schema import FILE_NAME, schema_text
from tools import (
    checks_page,
    commands_page,
    contents_page,
    json_page,
    keys_page,
    role_files,
    variables_page,
)

REPOSITORY = Path(__file__).parent.parent


def files() -> dict[str, str]:
    """Return the text of each generated file, by its path in the repository."""
    return {
        FILE_NAME: schema_text(),
        contents_page.PATH: contents_page.page(),
        "docs/checks.md": checks_page.page(),
        "docs/commands.md": commands_page.page(),
        "docs/json.md": json_page.page(),
        "docs/keys.md": keys_page.page(),
        "docs/variables.md": variables_page.page(),
    } | role_files.files()


if __name__ == "__main__":
    for name, text in files().items():
        (REPOSITORY / name).parent.mkdir(exist_ok=True)
        (REPOSITORY / name).write_text(text, encoding="utf-8")
