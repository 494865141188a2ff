"""Photos in; grid features and detected objects out."""
