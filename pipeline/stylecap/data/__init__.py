"""From a data set as it lies on disk to the manifest."""
