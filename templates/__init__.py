"""The Jinja templates of every page."""
