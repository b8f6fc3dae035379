"""Making, expiring and revoking share links."""

from typing import Annotated, Literal

from flask import Blueprint
from flask.typing import ResponseReturnValue
from pydantic import Field

from dmmd_dash.web import access, urls
from dmmd_dash.web.api.base import NO_CONTENT, Body, body

blueprint = Blueprint("links", __name__, url_prefix="/comparisons/<id_>/links")


class NewLink(Body):
    reuse: bool = False
    """Take the newest link that works, if there is one."""


class Expiry(Body):
    days: Annotated[int, Field(ge=1, le=36_500)] | Literal["never"]


@blueprint.post("")
def add(id_: str) -> ResponseReturnValue:
    token = access.owner().sharing.add_link(id_, reuse=body(NewLink).reuse)
    return {"token": token, "url": urls.shared(token)}, 201


@blueprint.patch("/<token>")
def set_expiry(id_: str, token: str) -> ResponseReturnValue:
    days = body(Expiry).days
    access.owner().sharing.set_expiry(id_, token, None if days == "never" else days)
    return NO_CONTENT


@blueprint.delete("/<token>")
def revoke(id_: str, token: str) -> ResponseReturnValue:
    access.owner().sharing.revoke(id_, token)
    return NO_CONTENT


@blueprint.delete("")
def revoke_all(id_: str) -> ResponseReturnValue:
    access.owner().sharing.revoke(id_)
    return NO_CONTENT
