"""Rules to look at: plots, the notebook display and the HTML report."""
