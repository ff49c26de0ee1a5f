"""The parts of `bill.py`."""
