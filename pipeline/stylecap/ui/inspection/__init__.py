"""Views of the artifacts, for the commands, the report and the app."""
