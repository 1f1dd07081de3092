"""Boards, icons, diagrams and results as text and images."""
