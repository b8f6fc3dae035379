"""The templates of the figures. Everything put into them is escaped."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from dmmd_dash.phrases import counted, listed, percent, plural_of
from dmmd_dash.render.words import figure, tally, times

TEMPLATES = Environment(loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined)
TEMPLATES.filters |= {
    function.__name__: function for function in (counted, figure, listed, percent, plural_of, tally, times)
}
