"""What stays on screen from page to page, and the router that fills it."""

from collections.abc import Callable

import dash_mantine_components as dmc
from dash import MATCH, Input, Output, dcc, html
from dash.development.base_component import Component
from werkzeug.exceptions import Unauthorized

from dmmd_dash.errors import DamagedError, NotFoundError
from dmmd_dash.web import dialogs, urls  # noqa: F401  Importing `dialogs` declares its callback.
from dmmd_dash.web.markup import fragment
from dmmd_dash.web.pages import comparison, home, monitor, setup
from dmmd_dash.web.query import Query
from dmmd_dash.web.wiring import callback, in_browser

_PAGES: dict[str, Callable[[Query], list[Component]]] = {urls.HOME: home.layout, urls.SETUP: setup.layout}
_THEME = {
    "fontFamily": "var(--sans)",
    "primaryColor": "gray",
    "primaryShade": 7,
    "defaultRadius": "md",
    "respectReducedMotion": True,
}


def layout() -> Component:
    return dmc.MantineProvider(
        [
            # assets/navigation.js keeps `location` in step with the address bar, and obeys `go`.
            *(dcc.Store(id=name) for name in ("location", "go", "ask")),
            html.Div(id="page"),
            dmc.Modal(id="dialog", centered=True, size="lg", closeButtonProps={"aria-label": "Close"}),
            dmc.NotificationContainer(id="notices", position="bottom-center"),
        ],
        theme=_THEME,
        defaultColorScheme="auto",
    )


@callback(Output("page", "children"), Input("location", "data"), prevent_initial_call=True)
def show_page(location: dict[str, str]) -> Component:
    path, query = location["path"], Query(location["query"])
    try:
        page = _PAGES.get(urls.local(path))
        content = page(query) if page else monitor.layout(path) or comparison.layout(path, query)
    except (DamagedError, NotFoundError) as error:
        content = [fragment("refusal.html", message=error, needs_login=False, path=path)]
    except Unauthorized as error:
        content = [fragment("refusal.html", message=error.description, needs_login=True, path=path)]
    # Parts of a page redraw on the slice of the query that concerns them.
    state = [dcc.Store(id=name, data=location[name]) for name in ("path", "query", "selection")]
    return html.Div([*state, *content], key=str(location))


in_browser("go => { dmmd.obey(go) }", Input("go", "data"))
in_browser(
    "value => dmmd.controlChanged(dash_clientside.callback_context.triggered_id.parameter, value)",
    Output({"parameter": MATCH}, "className"),
    Input({"parameter": MATCH}, "value"),
    prevent_initial_call=True,
)
in_browser(
    "click => dmmd.chartClicked(click)",
    Output({"chart": MATCH}, "clickData"),
    Input({"chart": MATCH}, "clickData"),
    prevent_initial_call=True,
)
