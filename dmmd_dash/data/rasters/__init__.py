"""Images whose values are measurements and not yet colours: deep, floating-point, multi-band or medical."""
