"""Making, listing, expiring and revoking the share links of comparisons and monitors."""

from collections.abc import Callable
from typing import Annotated, Literal

from apiflask import APIBlueprint
from pydantic import Field

from dmmd_dash.web import access, urls
from dmmd_dash.web.api.base import Answer, Body, Json, Page, Paging

blueprint = APIBlueprint("links", __name__)


class NewLink(Body):
    reuse: bool = False
    """Take the newest link that works, if there is one."""


class Expiry(Body):
    days: Annotated[int, Field(ge=1, le=36_500)] | Literal["never"]


class Link(Answer):
    token: str
    url: str
    created: float
    expires: float | None


class Links(Page[Link]):
    pass


def _links_of(kind: str, subject: Callable[[str], str]) -> APIBlueprint:
    """Make the routes for one kind of subject, given the function that finds its id."""
    routes = APIBlueprint(kind, __name__, url_prefix=f"/{kind}/<id_>/links")

    def working(id_: str) -> list[Json]:
        return [vars(link) | {"url": urls.shared(link.token)} for link in access.owner().sharing.links(subject(id_))]

    @routes.get("")
    @routes.input(Paging, "query", "paging")
    @routes.output(Links)
    def newest(id_: str, paging: Paging) -> Json:
        """List the share links that work."""
        return paging.page(lambda count, offset: working(id_)[offset : offset + count])

    @routes.post("")
    @routes.input(NewLink, arg_name="asked")
    @routes.output(Link, 201)
    def add(id_: str, asked: NewLink) -> Json:
        """Make a link with which anyone can read this, and nothing else."""
        token = access.owner().sharing.add_link(subject(id_), reuse=asked.reuse)
        return next(link for link in working(id_) if link["token"] == token)

    @routes.patch("/<token>")
    @routes.input(Expiry, arg_name="asked")
    @routes.output({}, 204)
    def set_expiry(id_: str, token: str, asked: Expiry) -> None:
        """Let a link end so many days from now, or never."""
        access.owner().sharing.set_expiry(subject(id_), token, None if asked.days == "never" else asked.days)

    @routes.delete("/<token>")
    @routes.output({}, 204)
    def revoke(id_: str, token: str) -> None:
        """Revoke one link."""
        access.owner().sharing.revoke(subject(id_), token)

    @routes.delete("")
    @routes.output({}, 204)
    def revoke_all(id_: str) -> None:
        """Revoke all the links."""
        access.owner().sharing.revoke(subject(id_))

    return routes


blueprint.register_blueprint(_links_of("comparisons", lambda id_: access.owner().comparisons.record(id_).id))
blueprint.register_blueprint(_links_of("monitors", lambda key: access.owner().monitors.get(key).id))
