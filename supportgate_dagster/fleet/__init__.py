"""What differs when a home's steps run on many machines: the queue, and locks that reach across machines."""
