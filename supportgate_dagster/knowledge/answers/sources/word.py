"""A Word document as it reads with its tracked changes accepted, without comments, headers or hidden text."""

import io
import zipfile
from pathlib import Path

from supportgate_dagster.core.deferred import deferred
from supportgate_dagster.storage.archives import unpacked_limit

mammoth, etree = deferred("mammoth"), deferred("lxml.etree")

WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
UNSEEN = (
    "//w:moveFrom | //w:tr[w:trPr/w:del]"
    " | //w:r[w:rPr/*[self::w:vanish or self::w:dstrike][not(@w:val = '0' or @w:val = 'false')]]"
)
STYLES = """
p[style-name='Title'] => h1:fresh
p[style-name='Caption'] => !
p[style-name^='toc'] => !
p[style-name='List Number'] => ol > li:fresh
p[style-name='List Bullet'] => ul > li:fresh
"""


def html_of(path: Path) -> str:
    no_picture = mammoth.images.img_element(lambda _picture: {})
    converted = mammoth.convert_to_html(
        _as_seen(path), style_map=STYLES, convert_image=no_picture, include_embedded_style_map=False
    )
    return str(converted.value)


def _as_seen(path: Path) -> io.BytesIO:
    copy = io.BytesIO()
    with zipfile.ZipFile(path) as document, zipfile.ZipFile(copy, "w") as seen:
        parts = [part for part in document.infolist() if part.filename.endswith((".xml", ".rels"))]
        if sum(part.file_size for part in parts) > unpacked_limit(0):
            raise ValueError("it is too large")
        for part in parts:
            root = etree.fromstring(document.read(part), etree.XMLParser(resolve_entities=False))
            for element in root.xpath(UNSEEN, namespaces={"w": WORD}):
                element.getparent().remove(element)
            etree.strip_tags(root, f"{{{WORD}}}moveTo")
            seen.writestr(part.filename, etree.tostring(root))
    return copy
