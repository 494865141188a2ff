"""`stylecap fetch`: downloading the published data sets.

catalogue.py says where each is. fetch.py gets one, through transfer.py and then archives.py.
"""
