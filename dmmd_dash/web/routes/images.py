"""Pictures, always re-encoded."""

from flask import Blueprint, Response
from werkzeug.exceptions import NotFound

from dmmd_dash.errors import UnreadableError
from dmmd_dash.web import access, urls

blueprint = Blueprint("images", __name__)

_IMAGE = "/images/<digest>/<any(small,large,full,context):size>.webp"


@blueprint.get("/<any(c,s):kind>/<key>" + _IMAGE)
def comparison_image(kind: str, key: str, digest: str, size: str) -> Response:
    return _image(access.visit(urls.at(f"/{kind}/{key}")).thumbnail(digest, size))


@blueprint.get("/d/<dataset>" + _IMAGE)
def dataset_image(dataset: str, digest: str, size: str) -> Response:
    return _image(access.owner().datasets.thumbnail(dataset, digest, size))


@blueprint.errorhandler(UnreadableError)
def no_image(error: UnreadableError) -> NotFound:
    """Answer for a file that is no image: a table is stored like one, but never served."""
    return NotFound()


def _image(webp: bytes) -> Response:
    return Response(webp, mimetype="image/webp", headers={"Cache-Control": "private, max-age=86400, immutable"})
