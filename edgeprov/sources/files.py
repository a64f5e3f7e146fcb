"""Single files: at a URL, on the controller, or on the Hugging Face Hub."""

import http.client
import os
import shutil
import urllib.request
from pathlib import Path
from typing import Annotated

from edgeprov.config.fields import Commit, LocalPath, Text, matching
from edgeprov.sources.base import PATIENCE_SECONDS, PinnedFile, SourceError


class UrlFile(PinnedFile):
    """A file or an archive on a web server."""

    url: Annotated[Text, matching(r"https?://\S+", "an http or https URL")]

    def __str__(self) -> str:
        return self.url

    def download(self, destination: Path) -> None:
        try:
            with (
                urllib.request.urlopen(self.url, timeout=PATIENCE_SECONDS) as reply,
                destination.open("wb") as file,
            ):
                shutil.copyfileobj(reply, file)
        except http.client.HTTPException as error:
            raise SourceError(repr(error)) from error


class LocalFile(PinnedFile):
    """A file or an archive on the controller."""

    file: LocalPath

    def __str__(self) -> str:
        return str(self.file)

    def download(self, destination: Path) -> None:
        shutil.copyfile(self.file, destination)


class HubFile(PinnedFile):
    """One file of a model on the Hugging Face Hub. HF_ENDPOINT and HF_TOKEN are honoured."""

    hub: Text
    revision: Commit
    name: Text

    def __str__(self) -> str:
        return f"{self.name} of {self.hub} on the Hugging Face Hub"

    def download(self, destination: Path) -> None:
        os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
        from huggingface_hub import hf_hub_download

        try:
            found = hf_hub_download(
                self.hub, self.name, revision=self.revision, cache_dir=destination.parent / "hub"
            )
        except Exception as error:  # The client's errors have no common base.
            raise SourceError(" ".join(str(error).split())) from error
        Path(found).resolve().rename(destination)
