"""Graph algorithms in plain Python. They share nothing with the rules, so they can check them."""
