class ProductError(Exception):
    """A program did not answer as its caller required."""


class ServerExitedError(ProductError):
    """A server's output ended before its reply did."""
