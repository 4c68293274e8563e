import gc
import io
import os
import sys

if __name__ == "__main__":
    if sys.argv[1:2] in (["evaluate"], ["leaderboard"]):
        gc.disable()  # These are brief and make few cycles, so collecting only slows them.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Between small products, more threads just spin.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # For a name that the terminal cannot encode.
    from harness.cli import main

    status = main()
    gc.freeze()  # Spares the collection at exit.
    sys.exit(status)
