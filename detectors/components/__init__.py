"""What the two connected-component methods share."""
