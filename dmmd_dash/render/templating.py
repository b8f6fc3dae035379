"""The templates of the figures. Everything put into them is escaped."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from dmmd_dash.render import words

TEMPLATES = Environment(loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined)
TEMPLATES.filters |= {
    name: getattr(words, name) for name in ("counted", "figure", "listed", "percent", "tally", "times")
}
