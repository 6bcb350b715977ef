"""Works out what a simple method or property would return, without running it.

It reads the bytecode, and follows only what is known to be inert: stored attributes, constants, arithmetic on plain
numbers, the lengths of built-in containers and arrays, and other functions of that kind. At anything else it gives up.
So the answer is exact or there is none, and an instruction of a newer Python only means that there is none.
"""

from __future__ import annotations

import array
import dis
import functools
import math
import operator
import sys
from collections import deque
from types import CodeType, FunctionType, MemberDescriptorType, MethodType, ModuleType, SimpleNamespace
from typing import Any

from ..signal_handlers import raise_if_from_handler
from .arrays import plain_number, shape_of
from .lengths import observed_len
from .objects import ABSENT, attributes, class_member, globals_of, is_a, is_library

_MAX_STEPS = 2000
_MAX_DEPTH = 16
_SUSPENDS = sum(flag for flag, name in dis.COMPILER_FLAG_NAMES.items() if name.endswith(("GENERATOR", "COROUTINE")))
_CONTAINERS = (list, tuple, dict, range, str, bytes, bytearray, set, frozenset, deque, array.array)
_PLAIN_LENGTHS = {id(vars(kind)["__len__"]) for kind in _CONTAINERS}
_PLAIN_ITEMS = {id(vars(kind)["__getitem__"]) for kind in (list, tuple, dict, range)}
_PLAIN_LOOKUPS = {id(kind.__getattribute__) for kind in (object, SimpleNamespace, *_CONTAINERS)}
_PURE_FUNCTIONS = {id(function) for function in (int, float, abs, min, max, round, divmod, math.ceil, math.floor)}

_OPERATORS = {
    **dict.fromkeys(("+", "+=", "BINARY_ADD", "INPLACE_ADD"), operator.add),
    **dict.fromkeys(("-", "-=", "BINARY_SUBTRACT", "INPLACE_SUBTRACT"), operator.sub),
    **dict.fromkeys(("*", "BINARY_MULTIPLY"), operator.mul),
    **dict.fromkeys(("/", "BINARY_TRUE_DIVIDE"), operator.truediv),
    **dict.fromkeys(("//", "BINARY_FLOOR_DIVIDE"), operator.floordiv),
    **dict.fromkeys(("%", "BINARY_MODULO"), operator.mod),
}
_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
    ">=": operator.ge,
}
# The stack here has no place for the `self` or NULL of a call, which is where Python's versions differ most.
_WITHOUT_EFFECT = {"RESUME", "NOP", "NOT_TAKEN", "PRECALL", "PUSH_NULL", "COPY_FREE_VARS", "EXTENDED_ARG", "TO_BOOL"}
_VARIABLE_LOADS = {"LOAD_FAST", "LOAD_FAST_BORROW", "LOAD_FAST_LOAD_FAST", "LOAD_FAST_BORROW_LOAD_FAST_BORROW"}


class _Unknown(Exception):
    pass


@functools.lru_cache(maxsize=128)
def _instructions(code: CodeType) -> dict[int, tuple[dis.Instruction, int]]:
    """By offset, each with that of the next."""
    steps = list(dis.get_instructions(code))
    return {step.offset: (step, following.offset) for step, following in zip(steps, [*steps[1:], steps[-1]])}


def _number(value: Any) -> Any:
    if (number := plain_number(value)) is None:
        raise _Unknown
    return number


def _item(container: Any, key: Any) -> Any:
    lookup = class_member(type(container), "__getitem__")
    key = key if type(key) is str else _number(key)
    # A subclass of dict may make what is missing.
    if id(lookup) not in _PLAIN_ITEMS or (is_a(container, dict) and not dict.__contains__(container, key)):
        raise _Unknown
    return lookup(container, key)


def _compare(how: str, left: Any, right: Any) -> bool:
    are_texts = type(left) is str and type(right) is str
    return _COMPARISONS[how](*((left, right) if are_texts else (_number(left), _number(right))))


def _jumps(instruction: str, value: Any) -> bool:
    if instruction.endswith("NONE"):
        return (value is None) != instruction.endswith("NOT_NONE")
    return (value is not None and bool(_number(value))) == instruction.endswith("TRUE")


def _size_along(shape: tuple[int, ...], axis: Any = None) -> Any:
    return shape if axis is None else _item(shape, axis)


class _Prediction:
    def __init__(self) -> None:
        self._steps_left = _MAX_STEPS
        self._depth = 0

    def length(self, value: Any) -> Any:
        method = class_member(type(value), "__len__")
        if id(method) in _PLAIN_LENGTHS:
            return method(value)
        shape = shape_of(value)
        return shape[0] if shape is not None and is_library(type(value)) else self._call(method, [value])

    def attribute(self, owner: Any, name: str) -> Any:
        kind = type(owner)
        if kind is ModuleType:
            return globals_of(owner)[name]
        if name in ("shape", "size") and is_library(kind) and (shape := shape_of(owner)) is not None:
            has_method = name == "size" and callable(class_member(kind, name))
            return shape if name == "shape" else MethodType(_size_along, shape) if has_method else math.prod(shape)
        if id(class_member(kind, "__getattribute__")) not in _PLAIN_LOOKUPS:
            raise _Unknown
        member = class_member(kind, name)
        if type(member) is property:
            return self._call(member.fget, [owner])
        if type(member) is MemberDescriptorType:
            return member.__get__(owner)
        is_descriptor = class_member(type(member), "__get__") is not ABSENT
        if is_descriptor and type(member) not in (FunctionType, functools.cached_property):
            raise _Unknown
        if name in (stored := attributes(owner)):
            return stored[name]
        if type(member) is FunctionType:
            return MethodType(member, owner)
        if is_descriptor or member is ABSENT:
            raise _Unknown
        return member

    def _call(self, function: Any, arguments: list[Any]) -> Any:
        if type(function) is MethodType:
            function, arguments = function.__func__, [function.__self__, *arguments]
        if function is len or function is observed_len:
            return self.length(*arguments)
        if function is _size_along:
            return _size_along(*arguments)
        if function is globals_of(sys.modules.get("numpy")).get("ceil", ABSENT):
            function = math.ceil
        if id(function) in _PURE_FUNCTIONS:
            return function(*map(_number, arguments))
        if type(function) is not FunctionType or self._depth == _MAX_DEPTH:
            raise _Unknown
        code = function.__code__
        if code.co_flags & _SUSPENDS or len(arguments) != code.co_argcount:
            raise _Unknown
        self._depth += 1
        result = self._follow(function, dict(zip(code.co_varnames, arguments)))
        self._depth -= 1
        return result

    def _follow(self, function: FunctionType, variables: dict[str, Any]) -> Any:
        instructions = _instructions(function.__code__)
        stack: list[Any] = []
        offset = 0
        while self._steps_left > 0:
            self._steps_left -= 1
            step, offset = instructions[offset]
            name = step.opname
            if name in ("RETURN_VALUE", "RETURN_CONST"):
                return stack.pop() if name == "RETURN_VALUE" else step.argval
            if name == "JUMP_FORWARD" or name.startswith("POP_JUMP"):
                offset = step.argval if name == "JUMP_FORWARD" or _jumps(name, stack.pop()) else offset
            elif name == "STORE_FAST":
                variables[step.argval] = stack.pop()
            elif name in _VARIABLE_LOADS:
                stack += [variables[one] for one in (step.argval if type(step.argval) is tuple else [step.argval])]
            elif name not in _WITHOUT_EFFECT:
                stack.append(self._result_of(step, stack, function))
        raise _Unknown

    def _result_of(self, step: dis.Instruction, stack: list[Any], function: FunctionType) -> Any:
        """Takes its operands from the stack."""
        name = step.opname
        if name in ("LOAD_CONST", "LOAD_SMALL_INT"):
            return step.argval
        if name == "LOAD_GLOBAL":
            found = dict.get(function.__globals__, step.argval, ABSENT)
            return globals_of(sys.modules["builtins"])[step.argval] if found is ABSENT else found
        if name == "LOAD_DEREF":
            return dict(zip(function.__code__.co_freevars, function.__closure__ or ()))[step.argval].cell_contents
        if name in ("LOAD_ATTR", "LOAD_METHOD"):
            return self.attribute(stack.pop(), step.argval)
        if name == "UNARY_NEGATIVE":
            return -_number(stack.pop())
        if name in ("CALL", "CALL_FUNCTION", "CALL_METHOD"):
            arguments = [stack.pop() for _ in range(step.argval)][::-1]
            return self._call(stack.pop(), arguments)
        right, left = stack.pop(), stack.pop()
        operation = step.argrepr if name == "BINARY_OP" else name
        if operation in ("BINARY_SUBSCR", "[]"):
            return _item(left, right)
        if name == "COMPARE_OP":
            return _compare(step.argval, left, right)
        if name == "IS_OP" and right is None:
            return (left is None) != step.argval
        return _OPERATORS[operation](_number(left), _number(right))


def _or_none(method: Any, *arguments: Any) -> Any:
    try:
        return method(_Prediction(), *arguments)
    except (_Unknown, LookupError, ArithmeticError, AttributeError, TypeError, ValueError) as error:
        raise_if_from_handler(error)
        return None


def predicted_length(value: Any) -> int | None:
    length = plain_number(_or_none(_Prediction.length, value))
    return length if type(length) is int and length >= 0 else None


def predicted_attribute(owner: Any, name: str) -> Any:
    """None if it is absent, or only running code could tell."""
    return _or_none(_Prediction.attribute, owner, name)
