"""Serves a user's dataset to `loaderscope --dataset`, which runs this file with their own Python."""

import os
import sys

if __name__ == "__main__":
    from loaderscope.reader.serving import serve

    # From here on, imports and arguments are as for a script in the current folder.
    sys.path[0] = os.getcwd()
    target, split = sys.argv[1:]
    del sys.argv[1:]
    serve(target, split)
