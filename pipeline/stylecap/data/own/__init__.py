"""The reader of a user's own data, whose layout it works out for itself.

folder.py decides what each file is. sidecars.py reads the text files, and table.py the tables. For
a table, delimited.py (CSV), workbook.py (Excel) or records.py (JSON) gives a sheet of rows;
columns.py and cells.py find what those hold; and photo_names.py finds each photo's file.
"""
