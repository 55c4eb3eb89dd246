"""`python -m stapes`, for when the `stapes` script is not on the PATH."""

import sys

from stapes.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
