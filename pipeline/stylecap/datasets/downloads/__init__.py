"""Downloading and unpacking the published data sets."""
