"""Programs that notice when anything but themselves touches their objects. Each prints what it got and what ran."""

import collections
import csv
import dataclasses
import io
import mmap
import random
import resource
import sys
import traceback
import warnings

import numpy as np
import torch
from torch.utils import data
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.data import DataLoader

CASES = {}
calls = collections.Counter()
SPECIAL = ("len", "iter", "getitem", "repr", "str", "format", "eq", "hash", "bool", "index", "int", "float", "array")


def case(function):
    CASES[function.__name__] = function
    return function


def spying(kind):
    """A subclass that counts every attribute that is read, and every special method that is called."""

    def counted(name):
        def method(self, *arguments, **options):
            calls[kind.__name__, name, *(arguments if name == "__getattribute__" else ())] += 1
            return getattr(kind, name)(self, *arguments, **options)

        return method

    names = [f"__{name}__" for name in (*SPECIAL, "getattribute") if getattr(kind, f"__{name}__", None)]
    return type(kind.__name__, (kind,), {name: counted(name) for name in names})


def count(loader):
    return sum(1 for _ in loader)


def as_is(samples):
    return samples


class Rows(data.Dataset):
    def __init__(self, size, make=int):
        self.size, self.make = size, make

    def __len__(self):
        return self.size

    def __getitem__(self, index):
        return self.make(index)


class Stream(data.IterableDataset):
    def __init__(self, samples):
        self.samples = samples

    def __iter__(self):
        return iter(self.samples)


def shuffled_batches():
    order = random.sample(range(9), 9)
    return [order[start : start + 3] for start in range(0, 9, 3)]


@case
def lengths_that_shuffle_or_read():
    class Buckets:
        def __iter__(self):
            return iter(shuffled_batches())

        def __len__(self):
            return len(shuffled_batches())

    class Lines(data.IterableDataset):
        reader = csv.reader(io.StringIO("1\n2\n3\n4\n"))

        def __iter__(self):
            return (int(row[0]) for row in self.reader)

        def __len__(self):
            return sum(1 for _ in self.reader)

    loaders = DataLoader(range(9), batch_sampler=Buckets()), DataLoader(Lines(), 2)
    return [[batch.tolist() for batch in loader] for loader in loaders], random.random()


@case
def datasets_and_samplers():
    rows = spying(Rows)(8)
    samplers = spying(list)(range(8)), data.RandomSampler(rows, num_samples=4), data.DistributedSampler(rows, 2, 0)
    loaders = [DataLoader(rows, 2, sampler=sampler) for sampler in (None, *samplers)]
    return [(count(loader), len(loader)) for loader in (*loaders, spying(DataLoader)(rows, 2, shuffle=True))]


@case
def subsets():
    inner = data.Subset(spying(Rows)(20), spying(list)(range(4, 16)))
    outer = data.Subset(inner, spying(collections.UserList)([5, 3, 1, 0]))
    return [batch.tolist() for batch in DataLoader(outer, 2)], list(DataLoader(outer, None))


@case
def keys():
    class Key:
        def __index__(self):
            return 1

    samplers = [spying(Key)(), spying(str)("a"), spying(int)(3), spying(tuple)((1, 2))], [spying(list)([0, 1])]
    return [count(DataLoader(Rows(4, lambda key: 0), size, sampler=keys)) for keys in samplers for size in (2, None)]


@case
def samples_and_batches():
    class Lazy(type):
        def __getattr__(cls, name):
            calls["metaclass", name] += 1
            raise AttributeError(name)

    class Proxy(metaclass=Lazy):
        @property
        def __dict__(self):
            calls["__dict__"] += 1
            return {}

    @dataclasses.dataclass
    class Record:
        values: object

    array = np.ones(3).view(spying(np.ndarray))
    kinds = spying(dict)(a=1.0), spying(list)([1.0]), spying(str)("a"), spying(float)(2), spying(Record)(array)
    samples = [*kinds, [1, spying(Rows)(1)], Proxy(), array]
    return [count(DataLoader(Stream(samples), size, collate_fn=as_is)) for size in (1, 4)]


@case
def tensor_subclasses_and_modes():
    class Logged(torch.Tensor):
        @classmethod
        def __torch_function__(cls, function, types, arguments=(), options=None):
            calls["function", function.__name__] += 1
            return super().__torch_function__(function, types, arguments, options)

        def stride(self):
            calls["stride"] += 1

    class Wrapper(torch.Tensor):
        def __new__(cls):
            return cls._make_wrapper_subclass(cls, (2,), dispatch_sizes_strides_policy="sizes", dispatch_device=True)

        @classmethod
        def __torch_dispatch__(cls, function, *_):
            calls["dispatch", function.__name__] += 1

    class Mode(TorchDispatchMode):
        def __torch_dispatch__(self, function, types, arguments=(), options=None):
            calls["mode", function.__name__] += 1
            return function(*arguments, **options or {})

    samples = [torch.ones(2).as_subclass(Logged), Wrapper(), torch.eye(2).to_sparse()] * 5
    indices = torch.arange(4).as_subclass(Logged)
    with Mode():
        kept = [batch for batch in DataLoader(Stream(samples), 1, collate_fn=as_is)]
        return len(kept), count(DataLoader(data.Subset(Rows(4, lambda _: 0), indices), 2))


@case
def exceptions():
    @dataclasses.dataclass(frozen=True)
    class Frozen(Exception):
        code: int

    def fail(index):
        raise errors[index]

    errors = spying(ValueError)("no"), KeyError(spying(Rows)(1)), Frozen(3)
    seen = []
    for index in range(len(errors)):
        try:
            count(DataLoader(Rows(3, fail), sampler=[index]))
        except Exception as error:
            seen.append((type(error).__name__, [frame.name for frame in traceback.extract_tb(error.__traceback__)]))
    return seen


@case
def the_fetcher_and_its_dataset():
    rows, stream = Rows(4), Stream([1, 2])
    iterator = iter(DataLoader(rows, 2, collate_fn=as_is))
    fetcher = iterator._dataset_fetcher
    seen = [next(iterator), fetcher.dataset is rows, fetcher.collate_fn is as_is, iterator._collate_fn is as_is]
    fetcher.dataset = Rows(4, str)
    return seen, next(iterator), type(iter(DataLoader(stream))._dataset_fetcher.dataset_iter).__name__


@case
def a_fetch_of_the_programs_own():
    kind = data._utils.fetch._MapDatasetFetcher
    original, kind.fetch = kind.fetch, lambda self, keys: [self.dataset.make(key) for key in keys]
    try:
        return list(DataLoader(Rows(4, str), 2))
    finally:
        kind.fetch = original


@case
def a_mapped_file_that_is_cut_short():
    """To touch any of it would kill the process."""
    with open("table", "w+b") as file:
        file.truncate(1 << 16)
        table = np.frombuffer(mmap.mmap(file.fileno(), 0), np.float32).reshape(4, 2, -1)
        file.truncate(0)
    samples = [{"x": torch.from_numpy(row), "mask": row.view(np.int32)} for row in table]
    return count(DataLoader(Stream(samples), None)), count(DataLoader(samples, 2, collate_fn=as_is))


@case
def odd_tensors():
    rows = [torch.ones(2), torch.ones(3)]
    tensors = (
        *(torch.nested.nested_tensor(rows, layout=layout) for layout in (torch.jagged, torch.strided)),
        *(torch.eye(2).to_sparse(layout=layout) for layout in (torch.sparse_coo, torch.sparse_csr)),
        *(torch.quantize_per_tensor(rows[0], 0.1, 0, dtype) for dtype in (torch.qint8, torch.quint4x2)),
        torch.ones(2, device="meta"),
        torch.ones(2).to_mkldnn(),
    )
    return [count(DataLoader(Stream([{"x": tensor}] * 2), None)) for tensor in tensors]


def compiled(build):
    """`build` gets torch.compile. Gives its result, the graphs and the number of breaks."""
    graphs = []

    def backend(graph, _):
        graphs.append([str(node.target).split(" at ")[0] for node in graph.graph.nodes])
        return graph

    torch.compiler.reset()
    counters = torch._dynamo.utils.counters
    counters.clear()
    result = build(lambda function, **options: torch.compile(function, backend=backend, **options))
    return result, graphs, sum(counters["graph_break"].values())


def sums(transform):
    return [batch.sum().item() for batch in DataLoader(Rows(4, lambda n: transform(torch.full((1, 4, 4), n / 8))), 2)]


def with_a_break(picture):
    torch._dynamo.graph_break()
    return picture + 1


@case
def compiled_transforms():
    from torchvision import transforms
    from torchvision.transforms import v2

    old = transforms.Compose([torch.sin, torch.cos])
    new = v2.Compose([v2.CenterCrop(2), torch.sin])
    broken = transforms.Compose([torch.sin, with_a_break, torch.cos])
    return [
        compiled(lambda compile: sums(compile(old))),
        compiled(lambda compile: sums(compile(new))),
        compiled(lambda compile: sums(compile(lambda picture: old(picture) * 2, fullgraph=True))),
        compiled(lambda compile: sums(compile(lambda picture: broken(picture) * 2))),
    ]


@case
def a_compiled_loop():
    def train(loader):
        optimizer = torch.optim.SGD([torch.zeros(1, requires_grad=True)])
        total = torch.zeros(()) + len(loader)
        for batch in loader:
            total = total + batch.sum()
        return total.item(), len(optimizer.param_groups)

    def step(iterator):
        return (next(iterator).sin() * 2).sum()

    loader = DataLoader(Rows(4, lambda n: torch.ones(2) * n), 2, shuffle=True)
    return compiled(lambda compile: compile(train)(loader)), compiled(lambda compile: compile(step)(iter(loader)))


class Calling(torch.nn.Linear):
    def __call__(self, values):
        return super().__call__(values).relu()


@case
def compiled_models():
    def train(compile, part):
        model = torch.nn.Sequential(Calling(2, 2), torch.nn.Linear(2, 1))
        model[1].register_forward_hook(lambda *_: None)
        optimizer = torch.optim.SGD(model.parameters(), 0.1)

        def step(batch):
            (compile(model) if part == "model" else model)(batch).sum().backward()
            (compile(optimizer.step) if part == "optimizer" else optimizer.step)()

        for batch in DataLoader(Rows(4, lambda n: torch.ones(2) * n), 2):
            (compile(step) if part == "step" else step)(batch)
        return model[1].bias.item()

    return [compiled(lambda compile, part=part: train(compile, part)) for part in ("model", "step", "optimizer")]


@case
def models_in_other_forms():
    model, values = torch.nn.Sequential(torch.nn.Linear(2, 2), torch.nn.ReLU()), torch.ones(1, 2)
    graphs = (
        torch.fx.symbolic_trace(model),
        torch.export.export(model, (values,)).module(),
        torch.jit.trace(model, values),
    )
    batches = DataLoader(Rows(2, lambda n: torch.ones(2) * n), 1)
    return [(form.code, [form(batch).tolist() for batch in batches]) for form in (*graphs, torch.jit.script(model))]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    for name in sys.argv[1:] or CASES:
        random.seed(1)
        torch.manual_seed(1)
        calls.clear()
        print(name, CASES[name](), sorted(calls.items(), key=str), flush=True)
