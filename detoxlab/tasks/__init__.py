"""What is generated for each input, and how it is scored."""
