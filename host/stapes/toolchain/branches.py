"""Shortens the branches in a viper function's machine code, which saves about a third of it.

mpy-cross leaves room for a far jump after every forward branch. It also turns each comparison into
a 0 or a 1, and then compares that with 0 to branch. Neither is needed in so small a function.
"""

import struct
from bisect import bisect_left
from dataclasses import dataclass

_NOP, _ZERO, _ONE, _TEST = 0xBF00, 0x2000, 0x2001, 0x2800  # the last three act on r0
_EQUAL, _NOT_EQUAL, _ALWAYS = 0, 1, 14  # conditions. Flipping the lowest bit negates one.
_LOAD_NEXT_WORD, _SKIP_WORD = 0x4800, 0xE001  # a constant follows these two
_CONDITIONAL_REACH = range(-256, 256)


@dataclass
class _Instruction:
    at: int  # its place in the original code, in halfwords
    halfwords: tuple[int, ...] = ()  # none for a branch
    condition: int = _ALWAYS
    target: int = -1
    is_far: bool = False  # a conditional branch that has to hop over an unconditional one


def shortened(code: bytes) -> bytes:
    """Return code that does the same. Both must start on a 4-byte boundary."""
    instructions = _decoded(code)
    for simplify in _without_hop, _without_boolean:
        targets = [own.target for own in instructions]
        at = 0
        while at < len(instructions):
            count, branch = simplify(instructions[at : at + 7], targets)
            instructions[at : at + count] = [branch] * bool(count)
            at += 1
    while (halfwords := _encoded(instructions)) is None:
        pass
    return struct.pack(f"<{len(halfwords)}H", *halfwords)


def _decoded(code: bytes) -> list[_Instruction]:
    """Split code into instructions, and leave out its padding."""
    halfwords, found = struct.unpack(f"<{len(code) // 2}H", code), []
    at = 0
    while at < len(halfwords):
        own, length = halfwords[at], 1
        if own >> 12 == 0xD:
            target = at + 2 + ((own & 0xFF ^ 0x80) - 0x80)
            found.append(_Instruction(at, (), own >> 8 & 15, target))
        elif own >> 11 == 0x1C:
            found.append(_Instruction(at, target=at + 2 + ((own & 0x7FF ^ 0x400) - 0x400)))
        elif own & 0xF8FF == _LOAD_NEXT_WORD and halfwords[at + 1] == _SKIP_WORD:
            found.append(_Instruction(at, halfwords[at : at + (length := 4)]))
        elif own >> 11 in (0x09, 0x14) or own >> 11 > 0x1C:
            raise ValueError(f"the instruction {own:04x} may depend on its address")
        elif own != _NOP:
            found.append(_Instruction(at, (own,)))
        at += length
    starts = [own.at for own in found]
    for branch in (own for own in found if not own.halfwords):
        branch.target = starts[bisect_left(starts, branch.target)]
    return found


def _without_hop(run: list[_Instruction], targets: list[int]) -> tuple[int, _Instruction]:
    """Replace a conditional branch over an unconditional one by its opposite."""
    if len(run) > 2:
        hop, jump, after = run[:3]
        lands = hop.condition != _ALWAYS and hop.target == after.at
        if lands and not jump.halfwords and jump.condition == _ALWAYS and jump.at not in targets:
            return 2, _Instruction(hop.at, (), hop.condition ^ 1, jump.target)
    return 0, run[0]


def _without_boolean(run: list[_Instruction], targets: list[int]) -> tuple[int, _Instruction]:
    """Replace the making of a 0 or a 1, and a branch on it, by a branch on the comparison.

    The compiler never uses r0 after a branch without loading it again.
    """
    if [own.halfwords for own in run[:6]] == [(), (_ZERO,), (), (_ONE,), (_TEST,), ()]:
        first, _, skip, one, test, last = run[:6]
        is_closed = [targets.count(own.at) for own in run[1:6]] == [0, 0, 1, 1, 0]
        is_boolean = (first.target, skip.target) == (one.at, test.at)
        if is_closed and is_boolean and last.condition in (_EQUAL, _NOT_EQUAL):
            condition = first.condition ^ (last.condition == _EQUAL)
            return 6, _Instruction(first.at, (), condition, last.target)
    return 0, run[0]


def _encoded(instructions: list[_Instruction]) -> list[int] | None:
    """Lay the code out. If a branch cannot reach, mark it as far and return None."""
    halfwords: list[int] = []
    places = {}
    for own in instructions:
        places[own.at] = len(halfwords)
        halfwords += [_NOP] * (len(own.halfwords) > 1 and len(halfwords) % 2)
        halfwords += own.halfwords or [0] * (1 + own.is_far)
    for own in instructions:
        if own.halfwords:
            continue
        at = places[own.at]
        if own.is_far:
            halfwords[at] = 0xD000 | (own.condition ^ 1) << 8
            at += 1
        distance = places[own.target] - at - 2
        if own.is_far or own.condition == _ALWAYS:
            halfwords[at] = 0xE000 | distance & 0x7FF
        elif 2 * distance in _CONDITIONAL_REACH:
            halfwords[at] = 0xD000 | own.condition << 8 | distance & 0xFF
        else:
            own.is_far = True
            return None
    return halfwords
