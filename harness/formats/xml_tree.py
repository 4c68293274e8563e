"""XML elements with their line numbers. On expat, because ElementTree has none and can't refuse entities."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.parsers import expat

from harness.errors import InputError
from harness.formats.label_file import LabelFile

_CHUNK_BYTES = 2**16


@dataclass(slots=True)
class Element:
    tag: str
    attributes: dict[str, str]
    line: int
    text: str = ""
    children: list["Element"] = field(default_factory=list)

    def find(self, tag: str) -> list["Element"]:
        return [child for child in self.children if child.tag == tag]

    def text_of(self, tag: str) -> str:
        """Of the first such child; empty if there is none."""
        return next((child.text.strip() for child in self.find(tag)), "")


def is_xml(file: LabelFile) -> bool:
    return file.name.lower().endswith(".xml") or file.first_line().startswith(b"<")


def has_root(file: LabelFile, tag: str) -> bool:
    return is_xml(file) and next(_elements(file)).tag == tag


def children_of_root(file: LabelFile, tag: str) -> Iterator[Element]:
    """One at a time, so that a large file is never held as a tree."""
    elements = _elements(file)
    if (root := next(elements)).tag != tag:
        raise InputError(f"{file}, line {root.line}: expected <{tag}>, found <{root.tag}>")
    return elements


def _elements(file: LabelFile) -> Iterator[Element]:
    """The root as soon as it opens, and then each of its children, whole."""
    parser = expat.ParserCreate()
    opened: list[Element] = []
    ready: list[Element] = []

    def start(tag: str, attributes: dict[str, str]) -> None:
        opened.append(Element(tag, attributes, parser.CurrentLineNumber))
        if len(opened) == 1:
            ready.append(opened[0])

    def end(_: str) -> None:
        element = opened.pop()
        if len(opened) == 1:
            ready.append(element)
        elif opened:
            opened[-1].children.append(element)

    def add_text(text: str) -> None:
        if len(opened) > 1 and not opened[-1].children:
            opened[-1].text += text

    def refuse_entity(*_: object) -> None:
        raise InputError(f"{file}, line {parser.CurrentLineNumber}: XML entity declarations are refused")

    parser.buffer_text = True
    parser.StartElementHandler = start
    parser.EndElementHandler = end
    parser.CharacterDataHandler = add_text
    parser.EntityDeclHandler = refuse_entity
    for first in range(0, len(file.data) + 1, _CHUNK_BYTES):
        stop = first + _CHUNK_BYTES
        try:
            parser.Parse(file.data[first:stop], stop > len(file.data))
        except expat.ExpatError as error:
            cause = expat.ErrorString(error.code)
            raise InputError(f"{file}, line {error.lineno}: not valid XML: {cause}") from None
        except (LookupError, ValueError) as error:
            raise InputError(f"{file}: not valid XML: {error}") from None
        yield from ready
        ready.clear()
