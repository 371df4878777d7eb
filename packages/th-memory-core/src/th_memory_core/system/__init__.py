"""Files and programs, where the operating systems differ."""
