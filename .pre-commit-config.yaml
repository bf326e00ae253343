# The hooks run the versions pinned in requirements-dev.txt, from the environment that `make` creates.
repos:
  - repo: local
    hooks:
      - id: check
        name: make check
        entry: make check
        language: system
        files: (\.py|pyproject\.toml)$
        pass_filenames: false
