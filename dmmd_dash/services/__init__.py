"""The use cases. The command line and the dashboard call these, and reach neither jobs nor the store themselves.

`library` is what `import dmmd_dash` offers, and loads no database. `workspace` gathers all that needs one.
"""
