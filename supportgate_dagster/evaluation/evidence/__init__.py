"""What labels and reviews of random messages show about sending a system's answers unattended."""
