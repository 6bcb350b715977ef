"""A binding that reports its native handles through ctypes. Tests find a line by its [label]."""

import ctypes
import os
import sys

library, scenario = sys.argv[1:]
annotate = ctypes.CDLL(library)
annotate.ls_handle_create.argtypes = ctypes.c_char_p, ctypes.c_char_p, ctypes.c_uint64
annotate.ls_handle_create.restype = ctypes.c_uint64
annotate.ls_handle_dispose.argtypes = ctypes.c_char_p, ctypes.c_uint64
annotate.ls_is_recording.restype = ctypes.c_bool


class Session:
    def __init__(self, handle):
        self.handle = handle
        self.id = annotate.ls_handle_create(b"Session", b"decoder", handle)  # [acquired]

    def dispose(self):
        annotate.ls_handle_dispose(b"Session", self.handle)  # [disposed]

    def finalize(self):
        annotate.ls_handle_dispose(b"Session", self.handle)  # [finalized]


for step in range(50):
    # A native library hands a freed address out again.
    session = Session(0x1000 + 16 * step if scenario == "leaked" else 0x1000)
    if scenario != "leaked" or step % 2:
        session.dispose()
    if scenario == "twice" and step % 10 == 0:
        session.finalize()

if scenario == "healthy":
    references = [Session(0x2000), Session(0x2000)]
    if (child := os.fork()) == 0:
        references[0].dispose()
        os._exit(0)
    os.waitpid(child, 0)
    for reference in references:
        reference.dispose()
    annotate.ls_handle_dispose(b"Tensor", 0x1000)
    annotate.ls_handle_create(None, None, 7)
    annotate.ls_loader_create(None)
    annotate.ls_describe(ctypes.c_uint64(0), None)
print(annotate.ls_is_recording(), session.id != 0)
