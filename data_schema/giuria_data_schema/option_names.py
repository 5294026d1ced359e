"""Messages that name a setting, which is an option on the command line and a field on a form."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

from .errors import Message, Refusal, Translate


class Option(Message):
    """A setting as a value of a message: `Message("Name it (%(option)s).", option=Option("item"))`."""

    def __init__(self, name: str) -> None:
        super().__init__(f"--{name}")
        self.name = name

    def render(self, translate: Translate = str) -> str:
        return self.template


def with_field_names(message: Message, fields: Mapping[str, Message]) -> Message:
    """The message with each option that is a key of `fields` replaced by that field's label."""
    if isinstance(message, Option):
        return Message("“%(field)s”", field=fields[message.name]) if message.name in fields else message
    values = {
        name: with_field_names(value, fields) if isinstance(value, Message) else value
        for name, value in message.values.items()
    }
    return Message(message.template, **values)


@contextmanager
def options_as_fields(fields: Mapping[str, Message]) -> Iterator[None]:
    """Makes a refusal name a form's fields. `fields` has a label for each option's name, without dashes."""
    try:
        yield
    except Refusal as refusal:
        refusal.problems = tuple(
            replace(problem, fix=problem.fix and with_field_names(problem.fix, fields))
            for problem in refusal.problems
        )
        raise
