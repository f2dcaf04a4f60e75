"""One module for each source of answers. A help desk's module has `read(record, private)`, which gives the
answers in one JSON object of an export, or None if the object is not that desk's. `private` holds the ids
of the folders and collections that customers cannot see."""
