"""Turning results and errors into responses."""

from collections.abc import Callable, Mapping
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic_core import to_json

from deciban.core.errors import quoted
from deciban.core.result import json_ready
from deciban.storage.casebook import FinishedCaseError, StaleCaseError, UnknownCaseError
from deciban.storage.casebook_file import CasebookFileError
from deciban.views.blocks import harmless

# Named here because the system's own table may say that a module is plain text.
MEDIA_TYPES = {
    ".css": "text/css",
    ".csv": "text/csv",
    ".html": "text/html",
    ".js": "text/javascript",
    ".json": "application/json",
    ".svg": "image/svg+xml",
    ".toml": "application/toml",
    ".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
_STATUSES: dict[type, int] = {
    UnknownCaseError: 404,
    StaleCaseError: 409,
    FinishedCaseError: 409,
    CasebookFileError: 503,
}


def json_reply(fields: Mapping[str, Any], status: int = 200) -> Response:
    """These fields in deciban's one JSON form."""
    return Response(to_json(json_ready(fields)), status, media_type="application/json")


def download(contents: str | bytes, filename: str) -> Response:
    """A file to save. Its name is never a user's text."""
    disposition = {"content-disposition": f'attachment; filename="{filename}"'}
    return Response(
        contents, media_type=MEDIA_TYPES[PurePath(filename).suffix], headers=disposition
    )


def download_written(write: Callable[[Path], object], filename: str) -> Response:
    """The file that a function of the library writes."""
    with TemporaryDirectory() as folder:
        write(path := Path(folder, filename))
        return download(path.read_bytes(), filename)


async def refusal(request: Request, error: Exception) -> Response:
    """The response to a `DecibanError`."""
    return json_reply({"detail": harmless(str(error))}, _STATUSES.get(type(error), 422))


def _complaint(error: Mapping[str, Any]) -> str:
    kind, place = error["type"], [str(part)[:80] for part in error["loc"][1:]]
    if kind == "json_invalid":
        return f"The body is not valid JSON: {error.get('ctx', {}).get('error', '')}."
    if not place:
        return "The body must be a JSON object, sent with Content-Type: application/json."
    if kind == "extra_forbidden":
        return f"{'.'.join(place)}: there is no such field. See openapi.json for those there are."
    if kind in ("missing", "too_long"):
        return f"{'.'.join(place)}: {error['msg']}."
    if "answer" in place:
        return (
            f"{'.'.join(place[: place.index('answer') + 1])}: give a label, a number, null to "
            f"skip, or likelihoods by label, not {quoted(error['input'])}."
        )
    field = place[:1] if place[0] in ("prior", "threshold_db") else place
    return f"{'.'.join(field)}: {error['msg']}, not {quoted(error['input'])}."


async def malformed(request: Request, error: Exception) -> Response:
    """The response to a request that does not fit its schema: the first fault, in a sentence."""
    assert isinstance(error, RequestValidationError)
    return json_reply({"detail": harmless(_complaint(error.errors()[0]))}, 422)
