"""What is shown: replies to an agent, the briefing, injected memories and pages for a person."""
