"""Runs one file of tests as `python3 -m unittest` does, and says what was skipped and why."""

import importlib
import signal
import sys
import unittest

# Tests send these, and msrstat heeds none that it inherits as ignored, as under nohup or a script's "&".
for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
    if signal.getsignal(number) == signal.SIG_IGN:
        signal.signal(number, lambda *_: None)  # unlike ignoring, a handler is not inherited

sys.path[0] = "."
result = unittest.main(module=None, exit=False).result
for test, reason in result.skipped:
    print(f"Skipped {test.id()}: {reason}")
build = importlib.import_module("tests.e2e.harness").BUILD
importlib.import_module("tests.e2e.fired_notes").record(build / "fired-notes", result.skipped)
sys.exit(not result.wasSuccessful())
