"""What a hook takes in: its conversation and project, and the events that it stores."""
