"""`gc` and `remove` that stop in the middle. tests/machine/ does the same with power cuts."""

import itertools
import shutil

from support.lab import tree

STOPPING_RM = """\
#!/bin/sh
/usr/bin/rm "$@"
case $PWD in /opt/*) echo >>/var/calls ;; *) exit ;; esac
[ "$(wc -l </var/calls)" != {call} ] || kill -9 $PPID
"""


def test_the_next_gc_deletes_what_a_stopped_one_has_left(lab, provision, tmp_path):
    for number in (1, 2):
        provision(number, edgeprov_keep_generations=0)
    prefix, stand_in = lab.root / "opt/edgeprov", lab.root / "sbin/rm"
    before = shutil.copytree(prefix, tmp_path / "before", symlinks=True)
    results = []
    for call in itertools.count(1):
        shutil.rmtree(prefix)
        shutil.copytree(before, prefix, symlinks=True)
        (lab.root / "var/calls").write_text("")
        stand_in.write_text(STOPPING_RM.format(call=call))
        stand_in.chmod(0o755)
        if lab.edgeprov("gc", "--board", "board").status == 0:
            break
        stand_in.unlink()
        assert lab.edgeprov("gc", "--board", "board").status == 0
        results.append(sorted(tree(prefix)))
    assert results
    assert results == [sorted(tree(prefix))] * len(results)


def test_remove_deletes_the_folders_that_it_recorded_before_the_record(lab, provision):
    (lab.root / "etc/rc2.d").mkdir()
    provision()
    assert (lab.root / "etc/rc3.d").exists()
    stand_in = lab.root / "sbin/rm"
    stand_in.write_text('#!/bin/sh\n/usr/bin/rm "$@" && [ "$1" != changes.tsv ]\n')
    stand_in.chmod(0o755)
    assert lab.edgeprov("remove", "--board", "board").status == 1
    assert not (lab.root / "opt/edgeprov/changes.tsv").exists()
    assert not (lab.root / "etc/rc3.d").exists()
