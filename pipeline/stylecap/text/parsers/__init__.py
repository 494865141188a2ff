"""The back ends behind `stylecap.text.parsing.Parser`."""
