"""The `healthner` entry point. It imports only the command that runs."""

import errno
import importlib
import io
import logging
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from healthner import __version__
from healthner.cli.output import sanitize_message
from healthner.errors import HealthnerError
from healthner.hardware import is_main_process, set_openmp_spin_count

# The help line of each command. `dataset mets_cov` is the function `run_dataset_mets_cov` in `commands/dataset.py`.
COMMANDS = {
    "tag": "find the mentions in tweets",
    "enrich": "add concepts and negation to tagged tweets",
    "counts": "count tagged tweets by day, week or month, with intervals and alerts",
    "sample": "draw tagged tweets to review",
    "train": "train a tagger (run_ner.py)",
    "ensemble": "combine trained models, with early exit",
    "augment": "generate training tweets (augment.py)",
    "score": "score predictions against gold",
    "report": "write an HTML error analysis",
    "compare": "compare recipes over seeds",
    "check": "validate a corpus, and show its statistics",
    "convert": "convert between file formats",
    "dataset socialdisner": "build SocialDisNER",
    "dataset mets_cov": "build METS-CoV",
    "dataset bear": "build BEAR",
    "dataset augmented": "build a dataset with generated tweets",
    "dataset custom": "build a dataset from your own corpus",
    "export": "create a model's quantized ONNX export",
    "push": "push a model, a dataset or a Space to the Hub",
    "demo": "serve a page that tags typed tweets, or write it as a Space",
    "metric": "write the span metric as a Space for evaluate.load",
}


def main(argv: Sequence[str] | None = None) -> None:
    argv = list(sys.argv[1:] if argv is None else argv)
    set_openmp_spin_count()
    try:
        with _log_to_stderr():
            command = parse_command(argv)
            # Python sets a closed stream to None, and `print` then discards the results.
            sys.stdout = sys.stdout or io.TextIOWrapper(_ClosedOutput())
            command()
            sys.stdout.flush()
    except HealthnerError as error:
        sys.exit(sanitize_message(f"error: {error}"))
    except BrokenPipeError:
        _discard_stdout()
        sys.exit(141)
    except OSError as error:
        location = f"{error.filename}: " if error.filename else "standard output: " if _discard_stdout() else ""
        sys.exit(f"error: {location}{error.strerror or error}.\nFix that, then run the same command again.")
    except KeyboardInterrupt:
        print("\nInterrupted. Training, tagging and generation resume when you run the same command.", file=sys.stderr)
        sys.exit(130)


class _ClosedOutput(io.BytesIO):
    def write(self, content: object) -> int:
        raise OSError(errno.EBADF, "the stream is closed", "standard output")


def _discard_stdout() -> bool:
    """Return whether standard output cannot be flushed. Then redirect it, since Python flushes it again at exit."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return True
    return False


def parse_command(argv: list[str]) -> Callable[[], None]:
    """Return the command's function, with its arguments bound."""
    name = next((name for name in (" ".join(argv[:2]).replace("-", "_"), *argv[:1]) if name in COMMANDS), None)
    if name is None:
        return lambda: _print_usage(argv)
    from healthner.cli.argument_parser import bind_arguments

    words = name.split()
    function = getattr(importlib.import_module(f"healthner.cli.commands.{words[0]}"), "_".join(["run", *words]))
    return bind_arguments(function, f"healthner {name}", argv[len(words) :])


def _print_usage(argv: list[str]) -> None:
    lines = [f"  {name:22}{help_text}" for name, help_text in COMMANDS.items()]
    usage = "\n".join(["usage: healthner COMMAND [--help]", "", *lines])
    if argv and argv != ["--version"] and not {"-h", "--help"} & set(argv):
        sys.exit(f"error: there is no command {' '.join(argv[: 2 if argv[0] == 'dataset' else 1])!r}.\n\n{usage}")
    print(__version__ if argv == ["--version"] else usage)


class _SanitizingFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return sanitize_message(super().format(record))


@contextmanager
def _log_to_stderr() -> Iterator[None]:
    logger, handler = logging.getLogger("healthner"), logging.StreamHandler()
    handler.setFormatter(_SanitizingFormatter())
    previous_level = logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.INFO if is_main_process() else logging.ERROR)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(previous_level)
