"""What edgeprov promises of a disk after a power cut. The arguments are snapshots of disks."""

import json
import posixpath
from dataclasses import dataclass

PREFIX = "/opt/edgeprov"
_RECORD = f"{PREFIX}/changes.tsv"
_BOOT_ID = f"{PREFIX}/booted"  # Each boot writes it.
_TREES = (f"{PREFIX}/generations", f"{PREFIX}/store")
_DRAFT = ".edgeprov-new"


def live(disk):
    """Return the folder of the live generation, or None."""
    link = disk.get(f"{PREFIX}/current")
    return f"{PREFIX}/{link.content.decode()}" if link else None


def tree(disk, folder):
    return {path: entry for path, entry in disk.items() if path.startswith(f"{folder}/")}


def linked_builds(disk, generation):
    targets = (
        posixpath.normpath(posixpath.join(posixpath.dirname(path), entry.content.decode()))
        for path, entry in tree(disk, generation).items()
        if entry.is_link
    )
    return {target for target in targets if posixpath.dirname(target) == f"{PREFIX}/store"}


def system_files(disk):
    """Return all outside /opt, without edgeprov's hidden temporary files."""
    return {p: entry for p, entry in disk.items() if not p.startswith("/opt") and _DRAFT not in p}


def _state(disk, path):
    """Return what to compare of a path. A proofs file has dates, which differ between runs."""
    entry = disk.get(path)
    if not entry or posixpath.dirname(path) != f"{PREFIX}/proofs":
        return entry
    try:
        proofs = json.loads(entry.content)
    except ValueError:
        return entry
    return proofs["previous"], list(proofs["engines"])


@dataclass(frozen=True)
class Promises:
    """The promises for one command, which takes the disk from `before` to `after`."""

    original: dict
    """The disk before edgeprov's first run."""
    before: dict
    after: dict

    def broken_by(self, disk, finished):
        """Describe each broken promise. `finished` says that the command had reported success."""
        return [
            *self._one_generation_is_whole(disk),
            *self._files_are_old_or_new(disk),
            *self._trees_are_whole_or_listed(disk),
            *self._changes_are_recorded(disk),
            *(self._success_lasts(disk) if finished else ()),
        ]

    def _one_generation_is_whole(self, disk):
        generation = live(disk)
        if generation not in (live(self.before), live(self.after)):
            yield f"the live generation is {generation}"
        elif generation:
            whole = self.after if generation == live(self.after) else self.before
            for folder in (generation, *linked_builds(whole, generation)):
                if tree(disk, folder) != tree(whole, folder):
                    yield f"{folder} is live, and is not whole"
            if f"{PREFIX}/proofs/{posixpath.basename(generation)}.json" not in disk:
                yield f"{generation} is live, and has no proofs"

    def _files_are_old_or_new(self, disk):
        """This also covers all that the command must leave alone, such as an older generation."""
        for path in sorted({*disk, *self.before, *self.after}):
            found = disk.get(path)
            if _DRAFT in path or path in (_RECORD, _BOOT_ID):
                continue
            if _state(disk, path) not in (_state(self.before, path), _state(self.after, path)):
                state = f"has {len(found.content)} bytes" if found else "is missing"
                yield f"{path} {state}, which is neither its old nor its new state"

    def _trees_are_whole_or_listed(self, disk):
        """A new build or generation appears whole. `gc` and `remove` know one by its listing."""
        for folder in disk:
            if posixpath.dirname(folder) not in _TREES or _DRAFT in folder:
                continue
            if folder not in self.before and tree(disk, folder) != tree(self.after, folder):
                yield f"{folder} is new, and is not whole"
            elif f"{folder}/.sha256" not in disk:
                yield f"{folder} has lost its listing, so no later run deletes it"

    def _changes_are_recorded(self, disk):
        """`remove` needs the record of every change."""
        record = disk[_RECORD].content.decode() if _RECORD in disk else ""
        if _RECORD in disk and not (record.startswith("version\t") and record.endswith("\n")):
            yield f"{_RECORD} is cut short"
        if not record and any(_DRAFT not in path for path in tree(disk, PREFIX)):
            yield f"{PREFIX} has files, and no record"
        for path, entry in system_files(disk).items():
            if entry != self.original.get(path) and f"\t{path}\t" not in record:
                yield f"{path} has changed, and the record does not list it"

    def _success_lasts(self, disk):
        if (live(disk), system_files(disk)) != (live(self.after), system_files(self.after)):
            yield "the command reported success before its work was on the disk"
