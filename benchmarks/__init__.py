"""The measurements behind docs/performance.md. Run `python -m benchmarks [NAME...]`."""
