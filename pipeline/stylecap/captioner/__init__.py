"""The Python API: loading any trained model or voice, and running it on photos.

Start at captioner.py. loading.py opens a model, after folder.py has checked it, and voices.py opens
a voice. options.py and photos.py check what a user passes. export.py and licences.py write exports.
"""
