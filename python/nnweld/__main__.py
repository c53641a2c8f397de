"""`python -m nnweld` is the command."""

import os
import signal
import sys

from ._library import COMMAND

# Python ignores these, and the command would inherit that.
for number in (signal.SIGPIPE, signal.SIGXFSZ):
    signal.signal(number, signal.SIG_DFL)
os.execv(COMMAND, ["nnweld", *sys.argv[1:]])
