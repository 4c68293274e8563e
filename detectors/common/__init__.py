"""What any detector can use: images, networks, the line reader, synthetic scenes and training."""
