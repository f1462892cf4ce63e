defaults:
  - plain

_target_: detoxlab.guides.wordlist.WordListGuide
# A file with one word or phrase a line. Without one, a short, mild list.
words: null
