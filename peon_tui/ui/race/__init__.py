"""Races on the screen: choosing the racers, and the scoreboard."""
