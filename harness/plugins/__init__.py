"""Finding detectors and tasks by name, and adapting functions and programs to them."""
