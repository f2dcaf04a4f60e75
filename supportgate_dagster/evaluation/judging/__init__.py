"""Scoring replies, and testing the judge that scores them."""
