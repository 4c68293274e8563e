import gc
import io
import sys

if __name__ == "__main__":
    if sys.argv[1:2] == ["evaluate"]:
        gc.disable()  # It is brief and makes no cycles, and collecting would slow its imports.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # For a name that the terminal cannot encode.
    from harness.cli import main

    status = main()
    gc.freeze()  # Spares the collection at exit.
    sys.exit(status)
