"""The worker site's pages, served by a process of their own."""
