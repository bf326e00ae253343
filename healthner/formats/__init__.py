"""File formats: files to rows, rows to validated records, and records to files."""
