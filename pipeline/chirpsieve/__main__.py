"""`python -m chirpsieve`."""

import sys

from chirpsieve.cli import main

sys.exit(main())
