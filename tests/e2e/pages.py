"""Reads a page as a browser would, and turns its drawings back into values by their own axes and legends."""

import html.parser
import re

PREFIXES = {"k": 1e3, "M": 1e6, "G": 1e9, "T": 1e12}


def number(text):
    """As on an axis or in a table: "2.5G", "1,234.5", "4 s", "+3.00%"."""
    digits, prefix = re.fullmatch(r"([-+\d.,e]+)([kMGT]?)(?: s| ?%)?", text.strip()).groups()
    return float(digits.replace(",", "")) * PREFIXES.get(prefix, 1)


class Element:
    def __init__(self, tag, attributes, parent):
        self.tag, self.attributes, self.parent, self.children = tag, attributes, parent, []
        self.classes = attributes.get("class", "").split()

    def __getitem__(self, name):
        return float(self.attributes[name])

    @property
    def text(self):
        return " ".join(self.raw_text().split())

    def raw_text(self):
        return "".join(child if isinstance(child, str) else child.raw_text() for child in self.children)

    def all(self, tag=None, kind=None):
        found = []
        for child in self.children:
            if isinstance(child, Element):
                if tag in (None, child.tag) and kind in (None, *child.classes):
                    found.append(child)
                found += child.all(tag, kind)
        return found

    def one(self, tag=None, kind=None):
        found, = self.all(tag, kind)
        return found

    def is_folded(self):
        return self.parent is not None and (
            (self.tag == "details" and "open" not in self.attributes) or self.parent.is_folded())

    def sections(self):
        return {section.one("h2").text: section for section in self.all("section")}

    def figures(self):
        return {figure.one("figcaption").one("b").text: figure for figure in self.all("figure")}

    def tiles(self):
        return {tile.all("small")[0].text: tile.one("b").text for tile in self.all(kind="tile")}

    def table(self):
        return [[cell.text for cell in row.children if isinstance(cell, Element)] for row in self.all("tr")]

    def bar(self):
        """Where the bar in a table's cell starts, and its width, in percent."""
        return tuple(float(share) for share in re.findall(r"([\d.]+)%", self.one("i", "bar").attributes["style"]))


class Parser(html.parser.HTMLParser):
    def __init__(self):
        super().__init__()
        self.root = self.current = Element("", {}, None)

    def handle_starttag(self, tag, attrs):
        element = Element(tag, dict(attrs), self.current)
        self.current.children.append(element)
        if tag not in ("meta", "br"):
            self.current = element

    def handle_endtag(self, tag):
        assert self.current.tag == tag or (self.current.tag, tag) == ("body", "html"), (self.current.tag, tag)
        self.current = self.current.parent

    def handle_data(self, data):
        self.current.children.append(data)


def parse(text):
    parser = Parser()
    parser.feed(text)
    return parser.root


def scale(ticks, value_of=number):
    """From a position to a value, by the first and last of (position, label)."""
    (start, first), (end, last) = ticks[0], ticks[-1]
    return lambda at: value_of(first) + (value_of(last) - value_of(first)) * (at - start) / (end - start)


def heights(figure, value_of=number):
    lines = [line["y1"] for line in figure.all("line") if line["y1"] == line["y2"]]
    return scale(list(zip(lines, (label.text for label in figure.all("text", "end")))), value_of)


def widths(figure, value_of=number):
    return scale([(label["x"], label.text) for label in figure.all("text", "middle")], value_of)


def curves(figure):
    """For each curve, its steps as (start, end, value)."""
    value, time = heights(figure), widths(figure)
    return [[(time(float(start)), time(float(end)), value(float(y)))
             for start, y, end in re.findall(r"([\d.]+) ([\d.]+)H([\d.]+)", path.attributes["d"])]
            for path in figure.all("path", "curve")]


def heat(figure):
    """For each (row, column), what the legend says of its colour: a range, or words."""
    meanings = {}
    for swatch in figure.all("span", "swatch"):
        text = swatch.parent.text
        meanings[swatch.classes[1]] = tuple(map(number, text.split("\u2013"))) if "\u2013" in text else text
    return {(int(row), column): meanings[path.classes[1]] for path in figure.all("path", "cells")
            for start, row, length in re.findall(r"M(\d+) (\d+)h(\d+)", path.attributes["d"])
            for column in range(int(start), int(start) + int(length))}
