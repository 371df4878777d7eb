"""What is shown on request: replies to an agent, and pages for a person."""
