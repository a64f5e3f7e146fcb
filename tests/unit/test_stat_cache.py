import os
import time

import pytest

from edgeprov.util import stat_cache


@pytest.mark.parametrize(("age_s", "reads"), [(60, 1), (0, 2)])
def test_a_large_file_is_read_again_only_if_it_may_have_changed(
    tmp_path, monkeypatch, age_s, reads
):
    monkeypatch.setenv("EDGEPROV_CACHE", str(tmp_path / "cache"))
    file, calls = tmp_path / "model", []
    file.write_bytes(b"a" * (16 << 20))
    monkeypatch.setattr(time, "time", lambda: file.stat().st_ctime + age_s)

    def first_letter(path):
        calls.append(path)
        return path.read_text()[0]

    def in_a_new_process():
        stat_cache._result.cache_clear()
        return stat_cache.result_for(file, first_letter)

    assert [in_a_new_process(), in_a_new_process()] == ["a", "a"]
    assert len(calls) == reads
    status = file.stat()
    file.write_bytes(b"b" * (16 << 20))
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert in_a_new_process() == "b"
