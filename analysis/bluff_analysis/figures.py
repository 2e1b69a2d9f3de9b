"""Draws the tables of `bluff report` as figures."""
