"""Downloading the published data sets."""
