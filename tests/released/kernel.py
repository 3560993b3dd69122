"""Run the cells on standard input, a JSON object of names and sources, as Jupyter would."""

import json
import sys
import traceback

from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config


class Shell(InteractiveShell):
    failure = None

    def showtraceback(self, exc_tuple=None, *args, **kwargs):
        """Also called when a result cannot be drawn, which IPython does not count as failing."""
        self.failure = "".join(traceback.format_exception(*(exc_tuple or sys.exc_info())))


if __name__ == "__main__":
    shell = Shell.instance(config=Config({"HistoryManager": {"enabled": False}}))
    for name, source in json.load(sys.stdin).items():
        result = shell.run_cell(source, store_history=True)
        if shell.failure or not result.success:
            sys.exit(f"{name} failed:\n{source}\n\n{shell.failure or result.error_before_exec}")
