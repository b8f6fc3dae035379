"""Logging in and out."""

import re

from flask import Blueprint, redirect, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import TooManyRequests

from dmmd_dash.web import access, urls
from dmmd_dash.web.markup import render

blueprint = Blueprint("login", __name__)


@blueprint.route("/login", methods=["GET", "POST"])
def login() -> ResponseReturnValue:
    tried = request.method == "POST"
    try:
        if access.policy().password is None or (tried and access.log_in(request.form.get("password", ""))):
            then = request.args.get("next", "")
            return redirect(then if re.fullmatch(r"/\w[!-~]*", then) else urls.at(urls.HOME))  # Never to another site.
    except TooManyRequests as refusal:
        return render("login.html", problem=refusal.description), 429, {"Retry-After": str(refusal.retry_after)}
    if tried:
        return render("login.html", problem="That is not the password."), 401
    return render("login.html", problem="")


@blueprint.post("/logout")
def logout() -> ResponseReturnValue:
    access.log_out()
    return redirect(urls.at(urls.HOME))
