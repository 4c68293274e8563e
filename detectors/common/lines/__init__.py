"""The line reader: verifies proposed lines, cuts them into words and fits their boxes."""
