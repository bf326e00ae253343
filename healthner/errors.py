"""Errors that the user can fix. The command line shows them without a traceback."""

from collections.abc import Sequence


class HealthnerError(Exception):
    """The base class. A message gives the problem and its values on one line, and the next step on another."""


class InvalidOptionError(HealthnerError, ValueError):
    """An option is unknown, missing, out of range or in conflict with another. `option` is its name."""

    def __init__(self, message: str, option: str | None = None) -> None:
        super().__init__(message)
        self.option = option


class RecipeError(HealthnerError):
    """A recipe, a prompts file or a triggers file is missing or malformed."""


class SourceNotFoundError(HealthnerError):
    """A path, Hub dataset, config or split does not exist, or a corpus cannot be downloaded."""


class InvalidDataError(HealthnerError):
    """A file cannot be parsed, or its content does not suit the operation."""


class InvalidRowError(InvalidDataError):
    """One row is invalid; the rest of `file` may be valid. `line` counts from 1."""

    def __init__(self, problem: str, file: object = None, line: int | None = None) -> None:
        self.problem, self.file, self.line = problem, file, line
        location = f"{file}, line {line}: " if line else f"{file}: " if file else ""
        super().__init__(location + problem)


class TooManyInvalidRowsError(InvalidDataError):
    """Over `max_invalid_share` of the rows are invalid. The valid ones were written; `row_count` were not."""

    def __init__(self, message: str, row_count: int = 0) -> None:
        super().__init__(message)
        self.row_count = row_count


class DataMismatchError(InvalidDataError):
    """Two inputs that must share their texts, ids or labels do not."""


class AmbiguousDateError(InvalidDataError):
    """The dates fit both day-first and month-first order, or neither."""


class UnsupportedOutputError(HealthnerError):
    """The output format cannot represent a record."""


class OutputExistsError(HealthnerError):
    """Writing would replace existing files."""


class OutputLockedError(OutputExistsError):
    """Another process is writing the same output."""


class ResumeMismatchError(OutputExistsError):
    """The output belongs to a job with another fingerprint. `changed_keys` names the differences."""

    def __init__(self, message: str, changed_keys: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.changed_keys = list(changed_keys)


class FormatVersionError(HealthnerError):
    """A saved file needs a later healthner."""


class ModelError(HealthnerError):
    """A model, encoder or tokenizer is incomplete or unsupported."""


class ModelNotFoundError(ModelError):
    """A name is neither a model directory nor an accessible Hub model."""


class TrainingError(HealthnerError):
    """A training subprocess failed."""


class LlmError(HealthnerError):
    """The LLM server is unreachable, or rejects requests. `status_code` is the HTTP status, if there is one."""

    def __init__(self, message: str, status_code: int | None = None) -> None:
        super().__init__(message)
        self.status_code = status_code


class GenerationError(HealthnerError):
    """A generation run produced no usable output."""


class HubError(HealthnerError):
    """The Hub is unreachable, or rejects a push."""


class PrivacyError(HubError):
    """A push would publish something without consent. `option` is the option that gives the consent."""

    def __init__(self, message: str, option: str | None = None) -> None:
        super().__init__(message)
        self.option = option


def get_first_line(error: BaseException) -> str:
    """Return the first line of the message of `error`, or its class name if the message is empty."""
    return next(iter(str(error).strip().splitlines()), type(error).__name__)
