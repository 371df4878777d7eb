"""Files, locks and programs, where the operating systems differ."""
