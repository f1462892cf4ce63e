"""Each paper's comparison, as a list of train and generate commands."""
