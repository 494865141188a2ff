data:
  language: en
