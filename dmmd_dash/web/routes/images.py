"""Pictures, always re-encoded."""

from flask import Blueprint, Response, send_file
from werkzeug.exceptions import NotFound

from dmmd_dash.data.images import UnreadableError
from dmmd_dash.data.thumbnails import SIDES, thumbnail
from dmmd_dash.store import Store
from dmmd_dash.store.catalogue import is_full
from dmmd_dash.web import access, urls

blueprint = Blueprint("images", __name__)

_IMAGE = "/images/<digest>/<any(small,large,full):size>.webp"


@blueprint.get("/<any(c,s):kind>/<key>" + _IMAGE)
def comparison_image(kind: str, key: str, digest: str, size: str) -> Response:
    visit = access.visit(urls.at(f"/{kind}/{key}"))
    if not visit.store.comparisons.holds(visit.comparison.id, digest):
        raise NotFound
    return _image(visit.store, digest, size)


@blueprint.get("/d/<dataset>" + _IMAGE)
def dataset_image(dataset: str, digest: str, size: str) -> Response:
    store = access.owner_store()
    if not store.datasets.holds(dataset, digest):
        raise NotFound
    return _image(store, digest, size)


def _image(store: Store, digest: str, size: str) -> Response:
    try:
        response = send_file(store.files.thumbnail(digest, size), "image/webp")
    except UnreadableError as error:  # A table is stored like an image, but never served.
        raise NotFound from error
    except OSError as error:
        if not is_full(error):
            raise
        response = Response(thumbnail(store.files.read(digest), SIDES[size]), mimetype="image/webp")
    response.headers["Cache-Control"] = "private, max-age=86400, immutable"
    return response
