"""Settings for every test. The helpers are in the package `support`."""

import os
import signal

import pytest
from hypothesis import settings

pytest.register_assert_rewrite("support")

# No test reads or fills the user's cache.
os.environ["NNWELD_CACHE"] = ""

# A job in the background or under nohup ignores these, and so would the programs that tests stop.
for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP):
    if signal.getsignal(number) == signal.SIG_IGN:
        signal.signal(number, lambda *_: None)

# The same examples on every run, and no deadline, since each example starts a process.
settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=25, print_blob=True
)
settings.load_profile("seeded")
