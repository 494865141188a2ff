"""Train image captioners that write in a chosen style."""

__version__ = "0.1.0"
