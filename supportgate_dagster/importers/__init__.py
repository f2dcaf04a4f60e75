"""Turns a help desk's exports, mail and tweets into clean conversations."""
