"""Signals arrive while the hook is at work, and each kind of handler raises. It prints those that got through."""

import functools
import signal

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


def ring():
    signal.raise_signal(signal.SIGALRM)
    return 1


class Key:
    """Only the hook asks it for its number."""

    def __index__(self):
        return ring()


class Rows:
    def __getitem__(self, key):
        return 0


class Counted(Rows):
    """Given a sampler, only the hook asks it for its length."""

    def __len__(self):
        return ring()


HANDLERS = {
    "function": plain,
    "partial": functools.partial(plain, "first"),
    "object": Timer(),
    "method": Timer().__call__,
    "replaced": Timer().once,
}
for name, handler in HANDLERS.items():
    for rows, keys in (Rows(), [Key()]), (Counted(), [0]):
        signal.signal(signal.SIGALRM, handler)
        try:
            list(DataLoader(rows, sampler=keys))
        except Alarm:
            print(name)
