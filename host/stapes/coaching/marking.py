"""Collects the verdicts of one reading of a story."""

from collections.abc import Iterable

from stapes.chip import Event
from stapes.chip.base import StoryEvent
from stapes.rom.story import Story
from stapes.toolchain.source import constants

UNREACHED: str = constants("story").UNREACHED
READ: str = constants("story").READ


class Marks:
    """The latest verdict on each word of a story."""

    def __init__(self, story: Story, events: Iterable[Event] = ()) -> None:
        self.story = story
        self.verdicts = [UNREACHED] * len(story.words)
        for event in events:
            self.hear(event)

    def hear(self, event: Event) -> None:
        if isinstance(event, StoryEvent) and event.verdict:
            self.verdicts[event.index] = event.verdict

    def begun(self) -> list[range]:
        """Return the sentences in which some word has a verdict."""
        return [
            sentence
            for sentence in self.story.sentences
            if any(self.verdicts[index] != UNREACHED for index in sentence)
        ]

    def to_practise(self) -> list[str]:
        """Return each word that was misread or skipped, once, unless it is a small one."""
        marked = zip(self.story.words, self.verdicts, strict=True)
        missed = (w.bare for w, own in marked if own not in (READ, UNREACHED) and not w.small)
        return list({word.casefold(): word for word in missed}.values())

    def as_json(self, sentence: range) -> dict[str, object]:
        """Return a sentence as the object that `stapes coach --json` prints, without its file."""
        words = [
            {"word": self.story.words[at].bare, "verdict": self.verdicts[at]} for at in sentence
        ]
        return {"sentence": self.story.text(sentence), "words": words}
