"""The system `crf`: a conditional random field on word features."""
