"""The plain Flask routes: all that is not a Dash page."""

from dmmd_dash.web.routes import downloads, health, images, login, uploads

BLUEPRINTS = [module.blueprint for module in (downloads, health, images, login, uploads)]
