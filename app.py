"""`python app.py` starts the dashboard and its worker. A WSGI server imports `app:server`."""

import sys

if __name__ == "__main__":
    from dmmd_dash.cli import main

    sys.exit(main(["serve", *sys.argv[1:]]))
else:
    from dmmd_dash.logs import start_logging
    from dmmd_dash.services.workspace import Workspace
    from dmmd_dash.web import create_server

    start_logging()
    server = create_server(Workspace.at(None))
