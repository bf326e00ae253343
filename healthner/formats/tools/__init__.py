"""The exports of annotation tools and platforms. Each module converts its rows to plain ones."""
