"""Answers as text, LaTeX, HTML and pictures."""
