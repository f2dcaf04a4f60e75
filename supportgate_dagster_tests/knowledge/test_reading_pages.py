"""Pages and documents read as their readers see them. All the texts here are model-written."""

import zipfile

import pytest

from supportgate_dagster.core.errors import InputError
from supportgate_dagster.knowledge.answers.dates import day_of
from supportgate_dagster.knowledge.answers.markup import from_html, from_markdown
from supportgate_dagster.knowledge.answers.reading import read_answers

URL = "https://help.example/articles/1-lids"
TABS = "## Web\n\nOpen Menu.\n\n## Phone\n\nTap More."
STEPS = "1. Open it.\n2. Shut it."
WARNING = "Warning: Mind the lid."


def read(folder, files):
    for name, content in files.items():
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_answers([folder])


@pytest.mark.parametrize(
    ("markdown", "text"),
    [
        (":::warning\nMind the **lid**.\n:::\nThen pour.", f"{WARNING}\n\nThen pour."),
        (":::tip[Hot]\n\nMind the lid.\n\n:::", "Hot: Mind the lid."),
        ("!!! warning\n\n    Mind the **lid**.\n\nThen pour.", f"{WARNING}\n\nThen pour."),
        ('{% hint style="warning" %}\nMind the lid.\n{% endhint %}', WARNING),
        ("{{% notice warning %}}\nMind the lid.\n{{% /notice %}}", WARNING),
        ("<Warning>Mind the *lid*.</Warning>", WARNING),
        ("> [!WARNING]\n> Mind the lid.", WARNING),
        ('=== "Web"\n\n    Open Menu.\n\n=== "Phone"\n\n    Tap More.', TABS),
        ('??? question "Web"\n    Open Menu.\n???+ note "Phone"\n    Tap More.', TABS),
        (
            '{% tab title="Web" %}\nOpen Menu.\n{% endtab %}\n{% tab title="Phone" %}\n'
            "Tap More.\n{% endtab %}",
            TABS,
        ),
        ('{{< tab "Web" >}}Open Menu.{{< /tab >}}\n{{< tab name="Phone" >}}Tap More.{{< /tab >}}', TABS),
        (
            "import {\n  Tabs,\n} from '@theme';\n\n{/* draft */}\n<Tabs values={[{a: 1}]}>\n"
            '  <TabItem value="w"\n    label="Web">\n    Open Menu.\n  </TabItem>\n'
            '  <TabItem value="p" label="Phone" default>Tap More.</TabItem>\n</Tabs>',
            TABS,
        ),
        (
            "<details><summary><b>Web</b></summary>\nOpen *Menu*.\n</details>\n\n## Phone {#p}\nTap More.",
            TABS,
        ),
        ("Web\n: Open Menu.\n\nPhone\n: Tap More.", TABS),
        ("**Web**\n\nOpen Menu.\n\n**Phone:**\\\nTap More.", TABS),
        ("**Never open it.**\n\nIt is hot.", "Never open it.\n\nIt is hot."),
        (
            '<Steps>\n  <Step title="Open it">\n    Pull the tab.\n  </Step>\n'
            '  <Step title="Shut it">\n  </Step>\n</Steps>',
            "1. Open it\n   Pull the tab.\n2. Shut it",
        ),
        (
            "{% stepper %}\n{% step %}\n### Open it.\n{% endstep %}\n{% step %}\n"
            "Shut it.\n{% endstep %}\n{% endstepper %}",
            STEPS,
        ),
        ("1. Open it.\n\n![a.png](a.png)\n\n*The open lid*\n\n1. Shut it.\n\n\\", STEPS),
        ("1. Open it.\n\n**Note:** Hot.\n\n1. Shut it.", "1. Open it.\n   Note: Hot.\n2. Shut it."),
        (
            "1. Open it.\n\n    !!! note\n        Hot.\n\n2. Shut it.",
            "1. Open it.\n   Note: Hot.\n2. Shut it.",
        ),
        ("1\\. Open it.\n\n2\\. Shut it.", STEPS),
        (f"{STEPS}\n\nOn a phone:\n\n{STEPS}", f"{STEPS}\n\nOn a phone:\n\n{STEPS}"),
        ("Within ~~60~~ 14 days, **at most: **two.", "Within 14 days, at most: two."),
        ("Run:\n\n```sh\n# all\n:::note <Tab>\n```", "Run:\n\n    # all\n    :::note <Tab>"),
        ("Hi <Name>, {% if a %}it is <Price />.", "Hi <Name>, {% if a %}it is {{Price}}."),
        ("You can pay in two ways:\n\n- Web\n- Phone\n\n" + TABS,) * 2,
        ("On this page\n\n- [Web](#web)\n- [Phone](#phone)\n\n" + TABS, TABS),
        (f"{STEPS}\n\n## More\n\n- [Cups](/articles/2)\n- [Jugs](/articles/3)", STEPS),
        ("See[📄 Cups](/articles/2?utm_source=a).", "See Cups (https://help.example/articles/2)."),
        (
            "Free.\n\n## Get it\n\n[iOS](https://a.example/i)",
            "Free.\n\n## Get it\n\niOS (https://a.example/i)",
        ),
    ],
)
def test_markdown_of_every_dialect(markdown, text):
    assert from_markdown(markdown, URL) == text


@pytest.mark.parametrize(
    ("html", "text"),
    [
        (
            '<p>In <del>60</del><span style="text-decoration: line-through">30</span> 14 days.</p>',
            "In 14 days.",
        ),
        ("<dl><dt>Web</dt><dd>Open Menu.</dd><dt>Phone</dt><dd>Tap More.</dd></dl>", TABS),
        (
            '<button role="tab" aria-controls="a">Web</button>'
            '<button role="tab" aria-controls="b">Phone</button>'
            '<div id="a">Open Menu.</div><div id="b" hidden>Tap More.</div>',
            TABS,
        ),
        (
            '<div><ul><li role="tab">Web</li><li role="tab">Phone</li></ul><div>'
            '<div role="tabpanel">Open Menu.'
            '</div><div role="tabpanel" hidden>Tap More.</div></div></div>',
            TABS,
        ),
        (
            '<h2><button data-bs-toggle="collapse" data-bs-target="#a">Web</button>'
            '</h2><div id="a">Open Menu.</div>'
            '<div class="faq-question">Phone</div><div style="display: none">Tap More.</div>',
            TABS,
        ),
        (
            '<table><tr><th rowspan="2">Land</th><th colspan="2">Days</th></tr><tr>'
            "<th>Post</th><th>Air</th></tr>"
            '<tr><td>Peru</td><td rowspan="2">9</td><td>2</td></tr><tr><td>Chad</td><td>3</td></tr></table>',
            "- Land: Peru; Days Post: 9; Days Air: 2\n- Land: Chad; Days Post: 9; Days Air: 3",
        ),
        (
            "<table><tr><td></td><td><b>Lite</b></td><td><b>Pro</b></td></tr><tr><td>Lid</td>"
            '<td><img alt="No"></td><td><i class="fa fa-check"></i></td></tr></table>',
            "- Lid; Lite: No; Pro: Yes",
        ),
        (
            "<ol><li>Open it.</li><li><img></li></ol><figure><img>"
            "<figcaption>Lid</figcaption></figure><ol><li>Shut it.</ol>",
            STEPS,
        ),
    ],
)
def test_html(html, text):
    assert from_html(html, URL) == text


@pytest.mark.parametrize(
    ("written", "day"),
    [
        *(
            (each, "2031-06-30")
            for each in ("30/06/2031", "6/30/2031", "30 Jun 2031", "June 30th, 2031", "2031/6/30")
        ),
        ("01.02.2031", "2031-02-01"),
        ("2031-06-30T23:00:00-05:00", "2031-06-30"),
        *((each, None) for each in ("01/02/2031", "31/02/2031", "June 2031", "soon")),
    ],
)
def test_a_date_is_read_if_it_has_one_reading(written, day):
    assert day_of(written) == day


THINGS = ["cup", "jug", "pot", "pan", "lid", "tray", "fork", "bowl", "dish", "mug"]


def article(thing):
    return f"You must have admin access.\n\n1. Log in to your account.\n2. Wash the {thing}.\n3. Click Save."


def site():
    return {
        f"{thing}.md": f"---\ntitle: A {thing} | Kite Help\n"
        f"canonical_url: https://help.example/{thing}\n---\n"
        f"Home > {thing.title()}s > A {thing}\n\nWritten by Kim {thing.title()}\n\n"
        f"Edited {('May', 'June')[at % 2]} {at + 1}, 2026\n\n{article(thing)}\n\n"
        f"## Read on\n\n- A {THINGS[at - 1]}\n\nDid it help?\n\n- Yes\n- No\n\n"
        f"{at} out of {at + 3} liked this"
        for at, thing in enumerate(THINGS)
    }


def test_what_recurs_around_articles_goes_and_recurring_steps_stay(tmp_path):
    answers = {each.id: each for each in read(tmp_path, site())}
    assert {thing: answers[thing].text for thing in THINGS} == {thing: article(thing) for thing in THINGS}
    jug = answers["jug"]
    assert (jug.title, jug.url, jug.updated_at) == ("A jug", "https://help.example/jug", "2026-06-02")


def test_an_edit_to_one_article_leaves_the_others_as_they_were(tmp_path):
    before, after = read(tmp_path, site()), read(tmp_path, {"cup.md": "# Beakers\n\nAll new."})
    assert [each.id for each in after if each not in before] == ["cup"]


def test_a_title_is_freed_of_headings_that_were_run_into_it(tmp_path):
    page = "---\ntitle: Lids Before Opening\nlast_updated_exact: Apr 2, 2026, 1:00 AM\n---\n"
    [lids] = read(
        tmp_path, {"a.md": page + "# Lids Before Opening\n\nHi.\n\n# Before\n\nA.\n\n# Opening\n\nB."}
    )
    assert (lids.title, lids.updated_at, lids.text[:13]) == ("Lids", "2026-04-02", "Hi.\n\n# Before")


def test_a_short_answer_with_further_reading_is_an_answer(tmp_path):
    [short] = read(tmp_path, {"a.md": "# Cost\n\nIt is free.\n\n## More\n\n- [A](a.md)\n- [B](b.md)"})
    assert (short.text, short.left_out) == ("It is free.", None)


def test_a_prerequisite_that_closes_every_article_stays(tmp_path):
    pages = {f"{each}.md": f"Wash the {each}.\n\n## Needs\n\n- Admin access" for each in THINGS}
    assert {each.text for each in read(tmp_path, pages)} == set(pages.values())


def test_what_stands_above_a_sections_heading_is_kept(tmp_path):
    [lids] = read(tmp_path, {"a.md": "---\ntitle: Lids\n---\n- Tin\n\n# Care\n\nWash it."})
    assert lids.text == "- Tin\n\n# Care\n\nWash it."


def test_a_web_pages_byline_is_no_text(tmp_path):
    byline = '<div><a href="/kim">Kim</a> <time datetime="2026-01-03T10:00Z">today</time></div>'
    [lids] = read(
        tmp_path, {"a.html": f"<article><header><h1>Lids</h1>{byline}</header><p>Hi.</p></article>"}
    )
    assert (lids.title, lids.text, lids.updated_at) == ("Lids", "Hi.", "2026-01-03")


def test_a_page_of_links_is_no_answer(tmp_path):
    [index] = read(tmp_path, {"a.md": "# Help\n\n## Cups\n\n- [One](one.md)\n- [Two](two.md)"})
    assert index.left_out == "only links"


def pdf(*pages):
    """Each page is a list of (x, y, size, text)."""
    kids = " ".join(f"{4 + 2 * at} 0 R" for at in range(len(pages)))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
    ]
    for page in pages:
        drawn = "\n".join(f"BT /F {size} Tf {x} {y} Td ({text}) Tj ET" for x, y, size, text in page)
        objects += [
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Contents {len(objects) + 2} 0 R"
            "/Resources<</Font<</F 3 0 R>>>>>>",
            f"<</Length {len(drawn)}>>\nstream\n{drawn}\nendstream",
        ]
    body = "".join(f"{at} 0 obj\n{each}\nendobj\n" for at, each in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R>>\n%%EOF".encode()


def test_a_pdf_is_unwrapped_and_loses_its_running_lines(tmp_path):
    first = [
        (60, 700, 20, "Lids"),
        (60, 660, 11, "Is a lid covered?"),
        (60, 120, 11, "Every lid has a guar-"),
    ]
    second = [
        (60, 720, 11, "antee of two years."),
        *((60, 690, 11, "1."), (90, 690, 11, "Open it."), (60, 675, 11, "2. Shut it.")),
        *((60, 640, 11, "Tin"), (300, 640, 11, "2 years"), (60, 625, 11, "Glass"), (300, 625, 11, "1 year")),
    ]
    pages = [
        [(60, 810, 9, "Kite Ltd"), *page, (280, 30, 9, f"Page {at}")]
        for at, page in enumerate((first, second))
    ]
    [lids] = read(tmp_path, {"a.pdf": pdf(*pages)})
    assert (lids.title, lids.text) == (
        "Lids",
        "## Is a lid covered?\n\nEvery lid has a guarantee of two years.\n\n"
        f"{STEPS}\n\n- Tin: 2 years\n- Glass: 1 year",
    )


def test_a_word_document_reads_with_its_changes_accepted(tmp_path):
    def run(text, look=""):
        return f'<w:r><w:rPr>{look}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'

    def paragraph(runs, look=""):
        return f"<w:p><w:pPr>{look}</w:pPr>{runs}</w:p>"

    step = '<w:numPr><w:ilvl w:val="0"/><w:numId w:val="1"/></w:numPr>'
    changed = (
        f"{run('In ')}<w:del><w:r><w:delText>60</w:delText></w:r></w:del><w:ins>{run('14')}</w:ins>"
        f"{run('30', '<w:strike/>')}{run('secret', '<w:vanish/>')}"
        f"<w:moveFrom>{run(' weeks')}</w:moveFrom><w:moveTo>{run(' days:')}</w:moveTo>"
    )
    body = paragraph(run("Lids"), '<w:pStyle w:val="Heading1"/>') + paragraph(changed)
    body += paragraph(run("Open it."), step) + paragraph(run("Shut it."), step)
    space = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
    with zipfile.ZipFile(tmp_path / "a.docx", "w") as document:
        document.writestr("word/document.xml", f"<w:document {space}><w:body>{body}</w:body></w:document>")
        document.writestr(
            "word/numbering.xml",
            f'<w:numbering {space}><w:abstractNum w:abstractNumId="0"><w:lvl w:ilvl="0">'
            '<w:numFmt w:val="decimal"/></w:lvl></w:abstractNum>'
            '<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num></w:numbering>',
        )
    [lids] = read_answers([tmp_path])
    assert (lids.title, lids.text) == ("Lids", f"In 14 days:\n\n{STEPS}")


def test_a_file_that_is_not_read_is_named(tmp_path, caplog):
    answers = read(tmp_path, {"a.md": "Hi.", "b.doc": "", "scan.pdf": pdf([]), "c.docx": "?", "d.png": ""})
    assert [each.id for each in answers if not each.left_out] == ["a"]
    assert [name in caplog.text for name in ("b.doc", "scan.pdf", "c.docx", "d.png")] == [True] * 3 + [False]


def test_a_zip_reads_as_its_folder(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "help.zip", "w") as archive:
        archive.writestr("a/b/c/lids.md", STEPS)
        archive.writestr("drafts/a/b/c/soon.md", "Soon.")
    lids, soon = read_answers([path])
    assert (lids.id, lids.text, lids.origin, soon.left_out) == (
        "a/b/c/lids",
        STEPS,
        f"{path}/a/b/c/lids.md",
        "draft",
    )
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("bad.md", "---\na: b: c\n---\n")
    with pytest.raises(InputError, match=r"help\.zip/bad\.md"):
        read_answers([path])


@pytest.mark.parametrize("control", ["&#11;", "&#1;"])
def test_a_control_character_beside_what_is_removed_is_a_space(tmp_path, control):
    [answer] = read(tmp_path, {"lids.html": f"<div>Open{control}it. <nav>Menu</nav>Shut{control}it.</div>"})
    assert answer.text == "Open it. Shut it."
