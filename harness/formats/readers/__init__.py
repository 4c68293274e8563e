"""One reader per format. Each is `read(files, request) -> RawBoxes`, and has a row in `formats/table.py`."""
