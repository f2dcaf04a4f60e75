"""Simple ways to do each of the agent's jobs, against which it has to earn its keep."""
