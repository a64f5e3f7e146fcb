import importlib

import pytest

from edgeprov.results import exports
from edgeprov.results.html import page
from edgeprov.results.report import BoardReport, Report
from edgeprov.util import masking


@pytest.fixture(autouse=True)
def no_secrets():
    """Secrets are registered for the whole process."""
    importlib.reload(masking)
    yield
    importlib.reload(masking)


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("https://a.example/m.onnx?token=abc&b=1: 404", "https://a.example/m.onnx?********: 404"),
        ("'http://me:p@ss@a.example/?x' is bad", "'http://a.example/?********' is bad"),
        ("Did you mean https://a.example/m.onnx?", "Did you mean https://a.example/m.onnx?"),
    ],
)
def test_a_url_loses_its_login_and_its_query(text, masked):
    assert masking.mask(text) == masking.mask(masked) == masked


def test_a_password_that_is_a_common_word_is_masked_only_as_a_word():
    masking.register_unused("rock")
    text = "rock-01 is a rockchip in /home/rock"
    assert masking.mask(f"{text}, with rock.") == f"{text}, with ********."


def test_each_line_and_each_long_word_of_a_secret_is_masked():
    masking.register("first line\nAuthorization abcdefghijklmnop", public="Authorization {{ a }}")
    assert masking.mask("Authorization: abcdefghijklmnop") == "Authorization: ********"
    assert masking.mask("got first line") == "got ********"


def test_an_output_that_edgeprov_has_cut_does_not_start_with_half_a_secret():
    masking.register("abcdefghijklmnop")
    assert masking.quote("It failed.", ["ijklmnop end"]) == "It failed.\n  > ******** end"


def test_a_diff_shows_no_secret_and_no_value_that_is_replaced():
    before = "export SAME=1\nexport PIN=12\nexport OLD=a\nPAM='b'\nEDGEPROV_ROOT='/a'\n"
    after = "export SAME=1\nexport PIN=12\nPAM='c'\n"
    assert masking.mask_diff(before, after, ["PIN"]) == (
        "export SAME=1\nexport PIN=********\nexport OLD=********\nPAM=********\n"
        "EDGEPROV_ROOT='/a'\n",
        "export SAME=1\nexport PIN=********\nPAM='c'\n",
    )


def test_a_spreadsheet_and_a_page_leave_out_a_services_lines():
    error = masking.quote("The service has exited.", ["PASS=s3cret"])
    board = BoardReport(name="a", profile="rk3399", virtual=False, status="failed", error=error)
    for text in (exports.as_csv(Report(boards=[board])), page.render([board], [], asked=True)):
        assert ("The service has exited." in text, "s3cret" in text) == (True, False)


def test_no_line_of_a_quote_can_leave_it():
    message = masking.quote("It failed.", ["one\ntwo\rthree\u2028four", "", "  five"])
    assert masking.without_quotes(f"{message}\nNothing went live.") == (
        "It failed.\n  (The quoted lines are left out.)\nNothing went live."
    )
