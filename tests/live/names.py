"""Prints the full name of each test that has one of the arguments in it, or of every test."""

import sys
import unittest
from collections.abc import Iterator
from pathlib import Path


def names_in(suite: unittest.TestSuite) -> Iterator[str]:
    for test in suite:
        if isinstance(test, unittest.TestSuite):
            yield from names_in(test)
        else:
            yield test.id()


def main(words: list[str]) -> None:
    loader = unittest.TestLoader()
    names = list(names_in(loader.discover(str(Path(__file__).parent))))
    if loader.errors:
        sys.exit("\n".join(map(str, loader.errors)))
    for word in words:
        if not any(word in name for name in names):
            sys.exit(f"No live test has {word} in its name")
    for name in names:
        if not words or any(word in name for word in words):
            print(name)


if __name__ == "__main__":
    main(sys.argv[1:])
