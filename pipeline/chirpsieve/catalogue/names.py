"""The names of the files in a catalogue's output directory."""

LISTING_FILE = "catalogue.json"
INDEX_PAGE_FILE = "index.html"
INDEX_TABLE_FILE = "events.csv"
QUEUE_DIRECTORY = ".queue"
OUTCOME_FILE = "outcome.json"  # in each event's run directory
