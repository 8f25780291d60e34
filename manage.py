#!/usr/bin/env python
"""The `annolect` command, from a checkout."""

from annolect.cli import main

if __name__ == "__main__":
    main()
