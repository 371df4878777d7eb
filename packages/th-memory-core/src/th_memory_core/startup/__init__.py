"""Opening a store, and bringing a new or older one up to date."""
