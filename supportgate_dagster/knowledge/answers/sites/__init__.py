"""A help centre on the web, given by its sitemap. Its pages are copied into a folder, and read from there."""
