data:
  media: photos
