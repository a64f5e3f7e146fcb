"""What was written against a release, or stored by one, still works. See tests/released/."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest
import yaml

from edgeprov.board import records
from edgeprov.builds import bundle
from edgeprov.builds.cache import ArtifactMetadata
from edgeprov.config import lockfile, tunings
from edgeprov.results.history import Baseline, History
from edgeprov.sdk import folder as sdk_folder
from edgeprov.util import stat_cache
from support import surface
from support.lab import REPOSITORY

RELEASES = REPOSITORY / "tests/released"
FIRST, *LATER = sorted(folder.name for folder in RELEASES.iterdir())
READERS = {
    "edgeprov.lock": lockfile.read,
    "receipt.json": lambda file: ArtifactMetadata.model_validate_json(file.read_bytes()),
    "bundle.json": lambda file: bundle.BundleManifest.model_validate_json(file.read_bytes()),
    "board/manifest.json": lambda file: records.read(records.Manifest, file.read_text()),
    "board/proofs.json": lambda file: records.read(records.Proofs, file.read_text()),
}


@pytest.fixture(params=[FIRST, *LATER])
def release(request, tmp_path):
    """A copy, since a reader may migrate what it opens."""
    return shutil.copytree(RELEASES / request.param, tmp_path / request.param)


def as_stored(model):
    """With only the fields that the file had."""
    return model.model_dump(mode="json", exclude_unset=True)


def test_no_part_of_the_public_surface_is_gone(release):
    promised = surface.parse((release / "surface.txt").read_text())
    assert ("task provision", "board") in promised
    # The first releases' surface.txt lacks the collection, the CSV columns and the models' files.
    if (rest := REPOSITORY / "tests/promised" / release.name / "surface.txt").exists():
        promised |= surface.parse(rest.read_text())
    assert promised - surface.surface() == set()


@pytest.mark.parametrize("name", READERS)
def test_a_record_opens_whole(release, name):
    assert as_stored(READERS[name](release / name)) == json.loads((release / name).read_text())


@pytest.mark.parametrize("release", LATER, indirect=True)
def test_an_sdks_listing_and_the_stat_cache_open_whole(release):
    listing = (release / "sdk.json").rename(release / ".edgeprov-sdk.json")
    assert sdk_folder.earlier_files(release) == json.loads(listing.read_text())["files"]
    file = release / "stat.json"
    assert as_stored(stat_cache.Slot(file).read()) == json.loads(file.read_text())


def test_a_boards_changes_open_whole(release):
    version, *lines = (release / "board/changes.tsv").read_text().splitlines()
    changes = records.read_changes([version, *lines])
    assert [f"{each.kind}\t{each.subject}\t{each.before}" for each in changes] == lines


def test_a_tuning_opens_whole(release):
    written = yaml.safe_load((file := release / "tuning.yml").read_text())
    (kernels := release / written["kernels"]["file"]).touch()
    written["kernels"]["file"] = str(kernels)
    assert as_stored(tunings.read_file(file)) == written


def test_measurements_open_whole(release):
    with closing(sqlite3.connect(release / "history.sqlite")) as database:
        [(kept,)] = database.execute("SELECT json FROM measurements")
    [entry] = History(release / "history.sqlite").entries()
    assert as_stored(entry.measurement) == json.loads(kept)
    [board] = json.loads((file := release / "bench.json").read_text())["boards"]
    [earlier] = Baseline.named(str(file), []).entries
    assert [as_stored(earlier.measurement)] == board["measurements"]
    assert (entry.board, entry.virtual) == (earlier.board, earlier.virtual) == (board["name"], True)
