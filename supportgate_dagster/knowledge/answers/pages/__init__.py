"""Reads a page as its reader does.

`dialects` turns Markdown into HTML, `widgets` unfolds tabs and accordions, `layout` turns HTML into lines,
`tidying` mends the lines of one page, and `furniture` removes what a site repeats on all of its pages.
"""
