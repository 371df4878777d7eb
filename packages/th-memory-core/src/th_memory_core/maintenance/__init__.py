"""Jobs on the whole store: forgetting, distilling, health, backups and statistics."""
