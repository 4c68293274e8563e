"""The XML of SVT, ICDAR 2003 and DetEval: `tagset` > `image` > `imageName`, `taggedRectangle` > `tag`."""

from xml.parsers import expat

from harness.errors import InputError
from harness.formats.entries import Entries, Entry, number


def read_tagset(data: bytes, where: str, entries: Entries) -> None:
    _Parser(where, entries).parse(data)


class _Parser:
    """On expat itself, because ElementTree gives no line numbers and can't refuse entities."""

    def __init__(self, where: str, entries: Entries) -> None:
        self.where, self.entries = where, entries
        self.open: list[str] = []
        self.text: list[str] = []
        self.name = ""
        self.boxes: list[Entry] = []
        self.expat = expat.ParserCreate()
        self.expat.buffer_text = True
        self.expat.StartElementHandler = self.start
        self.expat.EndElementHandler = self.end
        self.expat.CharacterDataHandler = self.text.append
        self.expat.EntityDeclHandler = self.refuse_entity

    @property
    def place(self) -> str:
        return f"{self.where}, line {self.expat.CurrentLineNumber}"

    def parse(self, data: bytes) -> None:
        try:
            self.expat.Parse(data, True)
        except expat.ExpatError as error:
            cause = expat.ErrorString(error.code)
            raise InputError(f"{self.where}, line {error.lineno}: not valid XML: {cause}") from None
        except (LookupError, ValueError) as error:
            raise InputError(f"{self.place}: not valid XML: {error}") from None

    def refuse_entity(self, *_: object) -> None:
        raise InputError(f"{self.place}: XML entity declarations are refused")

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if not self.open and tag != "tagset":
            raise InputError(f"{self.place}: expected <tagset>, found <{tag}>")
        self.text.clear()
        if tag == "taggedRectangle":
            place = self.place
            if self.open[1:2] != ["image"]:
                raise InputError(f"{place}: <taggedRectangle> outside <image>")
            x, y, width, height = (number(attributes.get(k), place, k) for k in ("x", "y", "width", "height"))
            self.boxes.append(Entry(place, (x, y, _last_pixel(x, width), _last_pixel(y, height))))
        self.open.append(tag)

    def end(self, tag: str) -> None:
        self.open.pop()
        if tag == "imageName":
            self.name = "".join(self.text).strip()
        elif tag == "tag" and self.open[-1] == "taggedRectangle" and self.boxes:
            self.boxes[-1] = self.boxes[-1]._replace(text="".join(self.text).strip())
        elif tag == "image":
            if not self.name:
                raise InputError(f"{self.place}: <image> has no <imageName>")
            self.entries.add_image(self.name, self.boxes)
            self.name, self.boxes = "", []


def _last_pixel(first: float, size: float) -> float:
    """An empty box stays one pixel wide, where `first + size - 1` would swap its corners."""
    return first if 0 <= size < 1 else first + size - 1
