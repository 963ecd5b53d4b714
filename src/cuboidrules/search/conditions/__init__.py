"""What the conditions of one rule cost, how they are improved, and how they are printed."""
