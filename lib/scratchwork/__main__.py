import sys

from scratchwork.cli import main

if __name__ == "__main__":
    sys.exit(main())
