"""Reads a dataset object for `loaderscope --dataset`, in a process of its own."""
