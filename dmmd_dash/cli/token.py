"""`dmmd token`."""

import argparse
import time

from dmmd_dash.cli.output import show


def commands(parent: "argparse._SubParsersAction[argparse.ArgumentParser]") -> list[argparse.ArgumentParser]:
    add = (
        parent.add_parser("token", help="manage the tokens of the HTTP API")
        .add_subparsers(required=True, metavar="ACTION")
        .add_parser
    )
    create, listing = add("create", help="make one, and print it this once"), add("list", help="list their names")
    revoke = add("revoke", help="end one")
    for parser, run in ((create, _create), (listing, _list), (revoke, _revoke)):
        parser.set_defaults(run=run)
    for parser in (create, revoke):
        parser.add_argument("name", metavar="NAME")
    return [create, listing, revoke]


def _create(name: str, data_dir: str | None) -> int:
    from dmmd_dash.services.workspace import Workspace

    show(Workspace.at(data_dir).sharing.create_token(name)[1])
    return 0


def _list(data_dir: str | None) -> int:
    from dmmd_dash.services.workspace import Workspace

    tokens = Workspace.at(data_dir).sharing.tokens()
    lines = (f"{token.name}\tmade on {time.strftime('%Y-%m-%d', time.localtime(token.created))}" for token in tokens)
    show("\n".join(lines) or "There are no tokens.")
    return 0


def _revoke(name: str, data_dir: str | None) -> int:
    from dmmd_dash.services.workspace import Workspace

    Workspace.at(data_dir, must_exist=True).sharing.revoke_token(name)
    return 0
