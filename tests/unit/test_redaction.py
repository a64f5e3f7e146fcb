"""What a support file leaves out, and what it must keep."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgeprov.results.redaction import Redactor

REDACTOR = Redactor({"host": ["cam", "cam-01"], "user": ["rock", "root"]})
SENTENCES = ["to {}", "{} port 22", "[{}]:22", "from {}.", "'{}'", "{}: refused"]


@given(st.ip_addresses(), st.sampled_from(SENTENCES))
def test_no_ip_address_stays(address, sentence):
    if str(address) != "::":
        assert REDACTOR.text(sentence.format(address)) == sentence.format("ADDRESS")


@pytest.mark.parametrize(
    ("text", "redacted"),
    [
        ("::ffff:192.0.2.7: refused", "ADDRESS: refused"),
        ("-L 8022:192.0.2.7:22", "-L 8022:ADDRESS:22"),
        ("cam-01 (virtual board): cam", "HOST-2 (virtual board): HOST-1"),
        ("pi@gate.lab.example: Permission denied", "USER@HOST: Permission denied"),
        ("Could not resolve hostname gate.lab.example: x", "Could not resolve hostname ADDRESS: x"),
        ("/home/pi/.bashrc of rock", "/home/USER/.bashrc of USER-1"),
        ("getting https://me:pw@git.lab.example/a?t=1", "getting https://SERVER"),
        (
            "androidboot.serialno=ab12 ro eth=02:00:5e:10:00:01",
            "androidboot.serialno=HIDDEN ro eth=MAC",
        ),
        ("ssh-ed25519 AAAAC3Nza+/x= key", "KEY key"),
        ("nas.lab.example:/export /srv nfs4 rw", "SERVER:/export /srv nfs4 rw"),
    ],
)
def test_what_identifies_a_lab_is_replaced(text, redacted):
    assert REDACTOR.text(text) == redacted


@pytest.mark.parametrize(
    "text",
    [
        "rockchip,rk3399 as root, with a camera",
        "08:49:29 Linux 5.10.160-rockchip, GLIBCXX_3.4.28, librknnrt 2.3.2, arm_compute::CLTensor",
        "https://deb.debian.org/debian edgeprov-app@sorter.service",
    ],
)
def test_what_a_diagnosis_needs_stays(text):
    assert REDACTOR.text(text) == text
