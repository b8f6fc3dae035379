import pytest

from dmmd_dash import InputError
from dmmd_dash.figures import differences
from dmmd_dash.web import urls
from dmmd_dash.web.pages import settings_form
from dmmd_dash.web.views import VIEWS


def test_a_view_is_drawn_once_per_address(owner, call, store, finished, monkeypatch):
    drawn, draw = [], differences.draw
    monkeypatch.setattr(differences, "draw", lambda *arguments: drawn.append(True) or draw(*arguments))
    path, token = urls.comparison(finished), store.shares.token(finished)
    assert call(owner, "view", path=path, query="view=differences") == call(
        owner, "view", path=path, query="view=differences"
    )
    assert len(drawn) == 1
    shared = call(owner, "view", path=urls.shared(token), query="view=differences")
    assert token in shared
    assert finished not in shared


@pytest.mark.parametrize("view", [view.name for view in VIEWS] + ["unknown"])
def test_a_mangled_query_falls_back_to_the_defaults(owner, call, finished, view):
    path = urls.comparison(finished)
    mangled = call(owner, "view", path=path, query=f"view={view}&a=9&b=x&ratio=nan&sort=%00&datasets=-1&kind=1")
    assert mangled == call(owner, "view", path=path, query=f"view={view}")
    assert "<h2>" in mangled


def test_a_browser_cannot_name_a_model_file():
    with pytest.raises(InputError, match="encoders"):
        settings_form.read({"encoder": "model.onnx"}, [])
