"""A POST that is repeated with the same `Idempotency-Key` is done once, and gets the same answer."""

import hashlib
from functools import partial

from flask import Response, g, request

from dmmd_dash.errors import InputError
from dmmd_dash.web import access

HEADER, LONGEST_KEY = "Idempotency-Key", 255
_SHOWN_ONCE = b'{"error": "This token was made already, and is shown only once. Revoke it, and make another."}', 409


def answer_as_before() -> Response | None:
    if request.method != "POST" or not (key := request.headers.get(HEADER)):
        return None
    if len(key) > LONGEST_KEY:
        raise InputError(f"An {HEADER} can have at most {LONGEST_KEY} characters.")
    key = hashlib.sha256(key.encode()).hexdigest()
    if earlier := access.owner().answers.begin(key, _fingerprint()):
        return Response(*earlier, {"Idempotent-Replayed": "true"}, mimetype="application/json")
    g.idempotency_key = key
    return None


def keep_answer(response: Response) -> Response:
    """Keep a success. A failure has changed nothing, and may be tried again."""
    if key := g.pop("idempotency_key", None):
        answers = access.owner().answers
        if response.status_code >= 300:
            answers.release(key)
        else:
            answers.keep(key, *(_SHOWN_ONCE if g.get("is_secret") else (response.get_data(), response.status_code)))
    return response


def _fingerprint() -> str:
    """Hash what is asked. A form goes by its parts, since what lies between them is random."""
    digest = hashlib.sha256(repr((request.path, request.query_string)).encode())
    if request.mimetype != "multipart/form-data":
        digest.update(request.get_data())
        return digest.hexdigest()
    digest.update(repr(list(request.form.items(multi=True))).encode())
    for _, file in request.files.items(multi=True):
        digest.update(repr(file.filename).encode())
        for piece in iter(partial(file.stream.read, 2**20), b""):
            digest.update(piece)
        file.stream.seek(0)
    return digest.hexdigest()
