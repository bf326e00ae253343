"""`Tagger`, and resumable tagging of files of any size."""
