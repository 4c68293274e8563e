"""Tables, summaries and overlays, with all escaping."""
