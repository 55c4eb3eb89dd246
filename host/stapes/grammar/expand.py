"""Expands a grammar's rules into a nondeterministic automaton.

Each state either matches a word, takes slot-filling steps, or branches.
"""

import json
import math
from typing import NamedTuple

from stapes.errors import StapesError
from stapes.grammar.rules import SLOTS, VALUES, Rules
from stapes.grammar.steps import SLOT, SUM, VALUE, Step, Steps
from stapes.grammar.syntax import (
    AnyOrder,
    Choice,
    GrammarError,
    Part,
    Reference,
    Repeat,
    Series,
    Tagged,
    Token,
    Wildcard,
    walk,
    without_nothing,
)
from stapes.grammar.tags import constant, meaning
from stapes.rom.symbols import WILDCARD
from stapes.toolchain.source import abi, layout
from stapes.vocabulary.phonemes import Pronunciation
from stapes.vocabulary.pronounce import Own, Pronounced, Spoken, pronounce

MAX_PARTS = 50_000
MAX_REQUIRED = 5  # of the parts that && joins; each one doubles the automaton
END = 0
TEMPLATE = "template"  # in a grammar with a wildcard, the slot that names the public rule

# What happens to the words and values in a part: its tags fill slots, or they are kept as a slot's
# value, summed into a number, or dropped.
_TO_SLOTS, _KEPT, _SUMMED, _DROPPED = range(4)


class State(NamedTuple):
    ways: list[tuple[int, int]]  # each next state and its cost, in order of preference
    word: str | None = None
    steps: Steps = ()


class _Context(NamedTuple):
    """The context in which a part of a rule is expanded."""

    use: int = _TO_SLOTS
    depth: int = 0  # how many slots enclose the slots of this part
    shared: bool = False  # whether it shares one slot with other words or values
    ready: bool = False
    rule: str = ""

    @property
    def kept(self) -> "_Context":
        """The context inside a tag that names a slot."""
        return self._replace(use=_KEPT, shared=False)


class Expansion:
    """A grammar's public rules, expanded into `states`.

    Sentences begin at the state `start`. The automaton is built backwards. Each method is given
    `then`, the state that follows its part, and returns the part's first state. Without
    `any_order`, only one of the parts that && joins may be said.
    """

    def __init__(self, rules: Rules, own: Own, any_order: bool = True) -> None:
        self.has_any_order, self._any_order = False, any_order
        self.states = [State([])]
        self.words: dict[str, Spoken] = {}
        self.guesses: dict[str, Pronunciation] = {}
        self._rules, self._own, self._parts = rules, own, 0
        self._said: dict[str, Pronounced] = {}
        self._open: dict[str, int] = {}  # the rules being expanded, each with the state after it
        self._built: dict[tuple[Part, int, _Context], int] = {}
        self._has_templates = any(isinstance(part, Wildcard) for part in rules.reachable())
        self.start = self._branch([*map(self._sentence, rules.public)])

    def _sentence(self, rule: Reference) -> int:
        naming = *_constant(json.dumps(rule.name)), Step(SLOT, 0, TEMPLATE)
        return self._part(rule, self._do(naming, END) if self._has_templates else END, _Context())

    def _part(self, part: Part, then: int, context: _Context) -> int:
        self._parts += 1
        if self._parts > MAX_PARTS:
            raise GrammarError(
                None, f"its rules, written out in full, have more than {MAX_PARTS:,} parts"
            )
        match part:
            case Token():
                return self._token(part, then, context)
            case Wildcard(line):
                if context.use == _KEPT:
                    problem = "... cannot fill a slot, as its words are not recognised"
                    raise GrammarError(line, f"{problem}: move it outside the tag's brackets")
                self.words[WILDCARD] = ((),)
                return self._add(State([(then, 0)], WILDCARD))
            case Reference():
                return self._reference(part, then, context)
            case Choice(parts, weights):
                best = max(weights, default=1)
                ways = [
                    (self._part(inner, then, context), _cost(weight, best))
                    for inner, weight in zip(parts, weights, strict=True)
                    if weight
                ]
                return self._add(State(ways))
        if context.use == _KEPT and SLOTS in self._holds(part, context):
            return self._group(part, then, context)
        match part:
            case Series(parts):
                return self._series(parts, then, context)
            case AnyOrder(parts):
                self.has_any_order = True
                if self._any_order:
                    return self._in_any_order(part, then, context)
                return self._branch([self._part(own, then, context) for own in parts])
            case Repeat(inner):
                again = self._branch([then])
                first = self._part(inner, again, context._replace(shared=True))
                self.states[again].ways.insert(0, (first, 0))
                return first
            case Tagged():
                return self._tagged(part, then, context)

    def _token(self, token: Token, then: int, context: _Context) -> int:
        text = " ".join(token.text.split())
        if text not in self._said:
            try:
                self._said[text] = pronounce(text, self._own)
            except StapesError as error:
                raise GrammarError(token.line, str(error)) from error
        said, firsts = self._said[text], []
        self.guesses |= said.guesses
        if context.use == _KEPT:
            then = self._do(_as_written(text, said, context.shared), then)
        for spellings, reading in zip(said.spellings, said.readings, strict=True):
            first = then
            for spelling, spoken in zip(spellings[::-1], reading[::-1], strict=True):
                word = spelling.replace(" ", "_")
                self.words[word] = tuple(dict.fromkeys(self.words.get(word, ()) + spoken))
                first = self._add(State([(first, 0)], word))
            firsts.append(first)
        return self._branch(firsts) if firsts[1:] else firsts[0]

    def _reference(self, reference: Reference, then: int, context: _Context) -> int:
        name, body, ready = self._rules.find(reference, context.ready)
        if ready and not context.ready and context.use == _TO_SLOTS:
            then, context = self._fill(name, then, context), context.kept
        if ready:
            return self._part(body, then, context._replace(ready=True))
        outermost = name not in self._open
        if self._open.setdefault(name, then) != then:
            raise GrammarError(
                reference.line,
                f"<{name}> is used inside itself with more words or a tag to come, as in left "
                "recursion, and a chip cannot follow that: repeat with + or *",
            )
        key = body, then, context._replace(rule=name)
        if key not in self._built:
            self._built[key] = self._branch([])
            self.states[self._built[key]].ways.append((self._part(*key), 0))
        if outermost:
            del self._open[name]
        return self._built[key]

    def _series(self, parts: tuple[Part, ...], then: int, context: _Context) -> int:
        """Expand a sequence. If some of its parts have values, the others' words are dropped."""
        if context.use == _KEPT:
            _refuse_substitutions(parts)
            if len(parts) > 1 and all(isinstance(part, Token) for part in parts):
                # One value for them all saves places in the event.
                words = (
                    word for part in parts if isinstance(part, Token) for word in part.text.split()
                )
                then = self._do((Step(VALUE, abi.KIND_TEXT, json.dumps(" ".join(words))),), then)
                context = context._replace(use=_DROPPED)
        valued = [context.use == _KEPT and VALUES in self._holds(part, context) for part in parts]
        kept = context._replace(shared=context.shared or sum(valued) > 1)
        other = context._replace(use=_DROPPED) if any(valued) else context._replace(shared=True)
        for part, has_value in zip(parts[::-1], valued[::-1], strict=True):
            then = self._part(part, then, kept if has_value else other)
        return then

    def _in_any_order(self, joined: AnyOrder, then: int, context: _Context) -> int:
        """Expand parts that may come in any order. The optional ones may also come again.

        There is a state for each set of the required parts that is still to come.
        """
        if context.use == _KEPT:
            raise GrammarError(joined.line, "parts that && joins need a tag each, not one for all")
        inners = [without_nothing(part) for part in joined.parts]
        required = [part for part, inner in zip(joined.parts, inners, strict=True) if not inner]
        if len(required) > MAX_REQUIRED:
            problem = f"&& can join at most {MAX_REQUIRED} parts that must be said"
            raise GrammarError(joined.line, f"{problem}: put some of them in [ ]")
        hubs = [self._branch([]) for _ in range(1 << len(required))]
        for owed, hub in enumerate(hubs):
            firsts = [
                self._part(part, hubs[owed ^ 1 << bit], context)
                for bit, part in enumerate(required)
                if owed >> bit & 1
            ]
            firsts += [self._part(inner, hub, context) for inner in inners if inner]
            self.states[hub].ways.extend((first, 0) for first in firsts + [then] * (not owed))
        return hubs[-1]

    def _group(self, part: Part, then: int, context: _Context) -> int:
        """Expand a part that has slots of its own, which become the value of an enclosing slot."""
        if context.shared:
            problem = "a date or a group of slots shares a slot with other values: give it its own"
            raise GrammarError(self._rules.line(context.rule), f"in <{context.rule}>, {problem}")
        depth = context.depth + 1
        gather = Step(SUM, layout.SUM_ADD, depth), Step(VALUE, abi.KIND_GROUP, 0)
        return self._part(
            part, self._do(gather, then), context._replace(use=_TO_SLOTS, depth=depth)
        )

    def _tagged(self, tagged: Tagged, then: int, context: _Context) -> int:
        if context.use == _DROPPED:
            return self._part(tagged.part, then, context)
        if context.ready and (step := _arithmetic(tagged.tag)):
            if step.does == SUM or context.use != _SUMMED:
                then = self._do((step,), then)
            return self._part(tagged.part, then, context._replace(use=_SUMMED))
        slot, value = meaning(tagged)
        if context.use == _TO_SLOTS:
            then = self._fill(slot or self._rules.short_name(context.rule), then, context)
        if not value:
            return self._part(tagged.part, then, context.kept)
        inner = context._replace(use=_DROPPED) if context.use == _KEPT else context
        return self._part(tagged.part, self._do(_constant(value), then), inner)

    def _holds(self, part: Part, context: _Context) -> frozenset[str]:
        if not context.ready:
            return self._rules.holds(part)
        tags = (inner for inner in walk(part) if isinstance(inner, Tagged))
        slots = any(not _arithmetic(inner.tag) and meaning(inner).slot for inner in tags)
        return frozenset([SLOTS if slots else VALUES])

    def _fill(self, slot: str, then: int, context: _Context) -> int:
        name = "_".join(slot.replace(".", " ").replace("+", " ").split()) or "value"
        if self._has_templates and name == TEMPLATE and not context.depth:
            problem = f"with ... in a grammar, the slot {TEMPLATE} names the rule: rename yours"
            raise GrammarError(self._rules.line(context.rule), problem)
        return self._do((Step(SLOT, 0, "." * context.depth + name),), then)

    def _do(self, steps: Steps, then: int) -> int:
        return self._add(State([(then, 0)], None, steps))

    def _branch(self, firsts: list[int]) -> int:
        return self._add(State([(first, 0) for first in firsts]))

    def _add(self, state: State) -> int:
        self.states.append(state)
        return len(self.states) - 1


def _refuse_substitutions(parts: tuple[Part, ...]) -> None:
    """Raise an error if a substitution, such as on:1, shares a slot with other words.

    Rhasspy would keep those words in the slot, and Stapes would silently leave them out.
    """
    for inner in (inner for part in parts for inner in walk(part)):
        if isinstance(inner, Tagged) and inner.substitution:
            raise GrammarError(
                inner.line,
                f"the value :{inner.tag[1:]} shares a slot with other words: move them outside "
                "the tag's brackets, or give them all one value, as in (desk lamp):light",
            )


def _cost(weight: float, best: float) -> int:
    return round(layout.SCORES_PER_NAT * (math.log(best) - math.log(weight)))


def _arithmetic(tag: str) -> Step | None:
    if tag.startswith("as "):
        return Step(VALUE, getattr(abi, f"KIND_{tag[3:].upper()}"), 0)
    if tag[0] in "+*":
        return Step(SUM, layout.SUM_ADD if tag[0] == "+" else layout.SUM_TIMES, int(tag[1:]))
    return Step(SUM, layout.SUM_BANK, 0) if tag == "bank" else None


def _constant(value: str) -> Steps:
    if value.isdigit() and int(value) < 1 << layout.SUM_BITS:
        return Step(SUM, layout.SUM_ADD, int(value)), Step(VALUE, abi.KIND_NUMBER, 0)
    return (Step(VALUE, abi.KIND_CONSTANT, value),)


def _as_written(text: str, said: Pronounced, shared: bool) -> Steps:
    if not shared and text[-1].isdigit() and constant(text) == text:
        return _constant(text)
    if said.spellings == ((text,),) and " " not in text:
        return (Step(VALUE, abi.KIND_WORD, text),)
    return (Step(VALUE, abi.KIND_TEXT, json.dumps(text)),)
