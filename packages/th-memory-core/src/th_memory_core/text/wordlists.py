"""Long word lists, written as prose so that they stay readable."""


def words(listing: str) -> frozenset[str]:
    return frozenset(listing.split())
