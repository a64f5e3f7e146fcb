"""Telling the versions of a model apart."""

import re

import pytest

from edgeprov.util.hashing import file_sha256
from support.models import light

pytestmark = pytest.mark.direct


def test_generations_names_each_models_file_by_its_hash(live_lab):
    lab, first = live_lab, live_lab.live
    lab.write(**light(lab.folder, answer=1))
    second = lab.provision().passed(top1=1)["generation"]
    old, new = (file_sha256(lab.folder / f"light-{answer}/model.onnx") for answer in (2, 1))
    listed = lab.edgeprov("generations", "--json").board["generations"]
    assert {each["id"]: (each["models"], each["changed"]) for each in listed} == {
        first: ({"light": old}, []),
        second: ({"light": new}, ["the model light"]),
    }
    table = lab.edgeprov("generations").stdout
    assert re.search(rf"{second} +live .* acl \(light {new[:8]}\), .* the model light", table)
    assert re.search(rf"{first} +previous .* acl \(light {old[:8]}\)", table)
