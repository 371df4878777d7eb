"""Looking after the file: health, backups and clean-ups."""
