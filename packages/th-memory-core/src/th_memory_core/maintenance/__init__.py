"""Jobs on the whole store: upkeep, health, backups and statistics."""
