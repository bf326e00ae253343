"""The labels of generated tweets, from several sources of evidence."""
