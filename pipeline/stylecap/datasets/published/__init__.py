"""The papers' data sets, in their publishers' layouts."""
