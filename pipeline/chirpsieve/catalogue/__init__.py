"""Catalogues of events: reading the file, fetching open data, running the events, and the index."""
