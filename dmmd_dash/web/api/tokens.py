"""Making, listing and revoking API tokens. A token cannot, or one that leaked could outlive its revocation."""

import logging

from apiflask import APIBlueprint
from flask import g

from dmmd_dash.web import access
from dmmd_dash.web.api.base import Answer, Body, Json, Page, Paging

log = logging.getLogger(__name__)
blueprint = APIBlueprint("tokens", __name__, url_prefix="/tokens")


class NewToken(Body):
    name: str


class Token(Answer):
    id: str
    name: str
    created: float


class Tokens(Page[Token]):
    pass


class Secret(Token):
    token: str
    """It is shown this once."""


@blueprint.get("")
@blueprint.input(Paging, "query", "paging")
@blueprint.output(Tokens)
def newest(paging: Paging) -> Json:
    """List the tokens. This needs the owner's login."""
    return paging.page(access.owner_in_person().sharing.tokens)


@blueprint.post("")
@blueprint.input(NewToken, arg_name="asked")
@blueprint.output(Secret, 201)
def create(asked: NewToken) -> Json:
    """Make a token. This needs the owner's login."""
    token, secret = access.owner_in_person().sharing.create_token(asked.name)
    g.is_secret = True  # Not to be kept as the answer to an idempotency key.
    log.info("Token %r made", token.name)
    return vars(token) | {"token": secret}


@blueprint.delete("/<token>")
@blueprint.output({}, 204)
def revoke(token: str) -> None:
    """Revoke a token, by its id or its name. This needs the owner's login."""
    access.owner_in_person().sharing.revoke_token(token)
    log.info("Token %r revoked", token)
