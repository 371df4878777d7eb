"""What an agent is told unasked: the briefing, reminders, guards, the guide and the check."""
