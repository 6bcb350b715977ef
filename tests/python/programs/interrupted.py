"""Signals arrive while the hook is at work, and each kind of handler raises. It prints those that got through."""

import functools
import signal
import sys

from torch.utils.data import DataLoader


class Alarm(RuntimeError):
    pass


def plain(*_):
    del _
    raise Alarm


class Timer:
    def __call__(self, number, frame):
        del number, frame
        raise Alarm

    def once(self, *details):
        signal.signal(signal.SIGALRM, signal.SIG_IGN)
        raise Alarm


def ring_inside(function):
    """Has the signal arrive as one of the hook's functions begins."""

    def profile(frame, event, _):
        if event == "call" and frame.f_code.co_name == function:
            sys.setprofile(None)
            signal.raise_signal(signal.SIGALRM)

    sys.setprofile(profile)


HANDLERS = {
    "function": plain,
    "partial": functools.partial(plain, "first"),
    "object": Timer(),
    "method": Timer().__call__,
    "replaced": Timer().once,
}
for name, handler in HANDLERS.items():
    for function in "check_values", "_follow":
        signal.signal(signal.SIGALRM, handler)
        try:
            ring_inside(function)
            list(DataLoader([0]))
        except Alarm:
            print(name)
