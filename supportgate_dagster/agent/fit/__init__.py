"""`fit`: the probability that a draft answers a message, whoever wrote the draft."""
