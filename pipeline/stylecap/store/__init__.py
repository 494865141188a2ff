"""How everything is kept on disk: each format has one writer and one reader, here.

- files.py, schema.py, arrays.py: atomic writes, JSON, format versions, checked values and arrays
- manifest.py: the prepared photos and captions, and the captions that models write
- photos.py, clips.py, media.py: decoding a photo, a clip, or either
- grids.py, objects.py, hdf5.py: each photo's features and detections
- models.py: a trained model's folder
- cache.py: the cache outside the workspace
- vector_index.py, faiss_calls.py: nearest-neighbour search
"""
