"""Drives the installed executables from outside, for tests and benchmarks, with only the standard library."""

from driver.errors import ProductError, ServerExitedError
from driver.product import NETWORK_SETTINGS, Product, Viewer, inherited
from driver.server import Server, listed_ids

__all__ = [
    "NETWORK_SETTINGS",
    "Product",
    "ProductError",
    "Server",
    "ServerExitedError",
    "Viewer",
    "inherited",
    "listed_ids",
]
