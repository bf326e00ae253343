"""The systems that end in a BiLSTM and a CRF: `lstm-crf`, and IAI's `flair-t` and `flair-s`.

Saved models contain the attribute names of these modules, as safetensors keys, and the class names and constructor
parameters of the embedders, in embedders.json. Renaming one changes the file format.
"""
