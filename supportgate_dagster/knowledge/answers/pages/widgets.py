"""Rewrites tabs and accordions as `<details>`, so that each panel is shown under its label.

Reference: w3.org/WAI/ARIA/apg/patterns (Tabs, Accordion, Disclosure), Bootstrap, and MkDocs Material.
"""

import re
from collections.abc import Iterator
from typing import Any

_TARGETS = ("aria-controls", "data-bs-target", "data-target", "href")
_CONTROLS = ".//*[@role='tab' or @aria-expanded or @aria-controls or @data-toggle or @data-bs-toggle]"
_TAB = re.compile(r"(?:^|\s)(?:tabs?[-_]*(?:link|label|title|button)s?)(?:\s|$)")
_PANEL = re.compile(r"(?:^|\s)(?:tabbed-block|tab|tabs?[-_]*(?:pane|panel|content))(?:\s|$)")
_QUESTION = re.compile(
    r"(?i)(?:accordion|faq|collaps\w+|toggle)[\w-]*(?:title|head\w+|question|button|trigger|label)\b"
    r"|(?:^|\s)(?:accordion|collapsible)(?:\s|$)"
)
MAX_LABEL_CHARS = 200


def unfold(root: Any) -> None:
    for pairs in (_by_reference, _by_order, _by_neighbour):
        for control, panel in list(pairs(root)):
            label = " ".join(control.text_content().split())
            is_movable = control.getparent() is not None and panel.getparent() is not None
            if is_movable and 0 < len(label) <= MAX_LABEL_CHARS and panel not in control.iterancestors():
                _show(panel, label)
                control.drop_tree()


def _show(panel: Any, label: str) -> None:
    details, summary = panel.makeelement("details"), panel.makeelement("summary")
    summary.text, details.tail, panel.tail = label, panel.tail, None
    panel.addprevious(details)
    panel.attrib.clear()
    details.extend([summary, panel])


def _by_reference(root: Any) -> Iterator[tuple[Any, Any]]:
    panels = {element.get("id"): element for element in root.xpath(".//*[@id]")}
    for control in root.xpath(_CONTROLS):
        names = (control.get(name, "").removeprefix("#") for name in _TARGETS)
        name = next((name for name in names if name in panels), None)
        if name and control.tag != "summary" and not panels[name].xpath("descendant-or-self::nav"):
            yield control, panels.pop(name)


def _by_order(root: Any) -> Iterator[tuple[Any, Any]]:
    """The nth tab of a strip belongs to the nth panel beside it."""
    tabs = root.xpath(".//*[@role='tab'] | .//*[contains(@class, 'tabbed-labels')]/label")
    tabs += [each for each in root.xpath(".//*[@class]") if _TAB.search(each.get("class"))]
    for strip in dict.fromkeys(tab.getparent() for tab in tabs):
        own = [tab for tab in strip if tab in tabs]
        for panels in map(_panels, [strip, *strip.iterancestors()][:3]):
            if len(panels) == len(own):
                yield from zip(own, panels, strict=True)
                break


def _panels(group: Any) -> list[Any]:
    for query in ("*", "*/*"):
        found = [
            each
            for each in group.xpath(query)
            if each.get("role") == "tabpanel" or _PANEL.search(each.get("class", ""))
        ]
        if len(found) > 1:
            return found
    return []


def _by_neighbour(root: Any) -> Iterator[tuple[Any, Any]]:
    for control in root.xpath(".//*[@class or @aria-expanded][not(ancestor-or-self::summary)]"):
        is_question = _QUESTION.search(control.get("class", "")) or control.get("aria-expanded")
        if is_question and not control.xpath(".//details | .//p[2] | .//div[p] | ancestor::p"):
            for panel in control.xpath("following-sibling::*[1][self::div or self::section or self::p]"):
                yield control, panel
