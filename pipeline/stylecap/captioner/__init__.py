"""Loading any trained model, and running it on photos."""
