"""Dates as edgeprov stores and reports them."""

from datetime import UTC, datetime


def now() -> str:
    return f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"
