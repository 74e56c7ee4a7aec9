"""The calls that are made for every atom or answer, straight to clingo's C interface.

Its Python classes cost as much as finding the answers does. This file is our one use of clingo's
internals, and the reason why its minor version is pinned. Every call's status is checked.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Any, NewType

import clingo
from clingo._internal import _c_call, _ffi, _handle_error, _lib, _str  # type: ignore[attr-defined]

Atom = tuple[Any, ...]
"""A predicate's name, then its arguments: numbers as int, constants as str."""
Model = NewType("Model", object)
"""An answer set inside clingo. It must be read before the search goes on."""


class Search:
    """A solve call that works only while its next model is awaited, on the thread that waits.

    It must be closed before its control is used again. A control that is freed ends it too.
    """

    def __init__(self, control: clingo.Control, assumptions: Sequence[int]) -> None:
        # The handle does not keep its control alive.
        self._control = control
        self._handle = _c_call(
            "clingo_solve_handle_t*",
            _lib.clingo_control_solve,
            control._rep,
            _lib.clingo_solve_mode_yield,
            list(assumptions),
            len(assumptions),
            _ffi.NULL,
            _ffi.NULL,
        )

    def __iter__(self) -> Iterator[Model]:
        handle, found = self._handle, _ffi.new("clingo_model_t**")
        resume, wait = _lib.clingo_solve_handle_resume, _lib.clingo_solve_handle_model
        while (worked := resume(handle) and wait(handle, found)) and (model := found[0]):
            yield model
        _handle_error(worked)

    def was_whole(self) -> bool:
        """After the last model: whether there is no other, or else a limit was reached."""
        result = _c_call("clingo_solve_result_bitset_t", _lib.clingo_solve_handle_get, self._handle)
        return bool(result & _lib.clingo_solve_result_exhausted)

    def close(self) -> None:
        _handle_error(_lib.clingo_solve_handle_close(self._handle))


def shown_atoms(model: Model) -> frozenset[Atom]:
    shown = _lib.clingo_show_type_shown
    count = _c_call("size_t", _lib.clingo_model_symbols_size, model, shown)
    symbols = _ffi.new("clingo_symbol_t[]", count)
    _handle_error(_lib.clingo_model_symbols(model, shown, symbols, count))
    return frozenset(map(_atom, symbols))


def cost_reader(levels: int) -> Callable[[Model], list[int]]:
    """Reads a model's costs, through one buffer for all."""
    buffer = _ffi.new("int64_t[]", levels)
    fill, unpack = _lib.clingo_model_cost, _ffi.unpack

    def read(model: Model) -> list[int]:
        if not fill(model, buffer, levels):
            _handle_error(False)
        cost: list[int] = unpack(buffer, levels)
        return cost

    return read


def literals(control: clingo.Control, predicate: str, arity: int) -> dict[Atom, int]:
    """The solver's literal for each atom of a predicate that can be true."""
    atoms, found = control.symbolic_atoms._rep, {}
    signature, place = _ffi.new("clingo_signature_t*"), _ffi.new("uint64_t*")
    valid, literal, symbol = _ffi.new("bool*"), _ffi.new("int32_t*"), _ffi.new("uint64_t*")
    _handle_error(_lib.clingo_signature_create(predicate.encode(), arity, True, signature))
    _handle_error(_lib.clingo_symbolic_atoms_begin(atoms, signature, place))
    while _c_call(valid, _lib.clingo_symbolic_atoms_is_valid, atoms, at := place[0]):
        _handle_error(
            _lib.clingo_symbolic_atoms_literal(atoms, at, literal)
            and _lib.clingo_symbolic_atoms_symbol(atoms, at, symbol)
            and _lib.clingo_symbolic_atoms_next(atoms, at, place)
        )
        if literal[0]:
            found[_atom(symbol[0])] = literal[0]
    return found


# clingo never frees a symbol, so its number always means the same.
@lru_cache(maxsize=1 << 16)
def _atom(symbol: int) -> Atom:
    """A flat atom. Reading its text is several times as fast as asking for each argument."""
    text: str = _str(_lib.clingo_symbol_to_string_size, _lib.clingo_symbol_to_string, symbol)
    name, _, arguments = text.rstrip(")").partition("(")
    terms = arguments.split(",") if arguments else ()
    return (name, *[int(term) if term.isdigit() else term for term in terms])
