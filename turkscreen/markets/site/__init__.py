"""Our own worker site, as a market. Its state is `site.db`, apart from the review's."""
