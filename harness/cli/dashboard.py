import os
import sys
from pathlib import Path
from threading import Thread
from typing import Annotated

from typer import Option

from harness.analysis.leaderboard.library import library_of
from harness.analysis.uploads import MAX_UPLOAD_MB
from harness.cli import options
from harness.data import load_dataset
from harness.errors import InputError
from harness.plugins.registry import needing_extras
from harness.records import RESULTS

_ROOT = Path(__file__).parents[2]
# Given as flags, which no Streamlit configuration file can overrule.
_STREAMLIT = [
    "--server.address=127.0.0.1",
    "--server.allowedHosts=127.0.0.1",
    "--server.allowedHosts=localhost",
    "--server.enableCORS=true",
    "--server.enableXsrfProtection=true",
    f"--server.maxUploadSize={MAX_UPLOAD_MB}",
    "--server.fileWatcherType=none",
    "--server.showEmailPrompt=false",
    "--browser.gatherUsageStats=false",
    "--client.toolbarMode=viewer",
    "--client.showErrorLinks=false",
    "--runner.magicEnabled=false",
    "--theme.light.primaryColor=#0072B2",
    "--theme.dark.primaryColor=#56B4E9",
]


def command(
    port: Annotated[int | None, Option(metavar="N", min=1, max=65535, help="[default: from 8501 up]")] = None,
    dataset: Annotated[
        list[Path] | None,
        Option(metavar="FOLDER", help="Your own data set, to see its images. May be repeated."),
    ] = None,
    browser: Annotated[bool, Option(help="Open the dashboard in a browser.")] = True,
    results_dir: options.ResultsDir = RESULTS,
) -> None:
    """Browse the boards, compare runs and see each lost word. It is served to this machine only."""
    with needing_extras("the dashboard"):
        from streamlit.web.cli import main
    if results_dir != RESULTS and not results_dir.is_dir():
        raise InputError(f"{results_dir}: no such folder")
    for folder in dataset or []:
        load_dataset(folder)
    os.environ["HARNESS_DASHBOARD_FOLDERS"] = os.pathsep.join(map(str, [results_dir, *(dataset or [])]))
    sys.path.insert(0, str(_ROOT))  # Ahead of any `dashboard` of the user's in the current folder.
    flags = [f"--server.port={port}"] if port else []
    if not browser:
        flags.append("--server.headless=true")
    Thread(target=library_of(results_dir).load, daemon=True).start()  # While the browser starts.
    main(["run", str(_ROOT / "dashboard" / "server.py"), *_STREAMLIT, *flags], standalone_mode=False)
