# conda env create -f environment.yml, from this folder. The dependencies are listed once, in pyproject.toml.
name: scratchwork
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.11
  - pip
  - pip:
      - -c constraints.txt
      - -e .
