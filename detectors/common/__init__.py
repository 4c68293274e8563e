"""What both methods use."""
