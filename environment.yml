# From this folder: conda env create -f environment.yml && conda activate simbias
name: simbias
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - -c constraints.txt
      - -e .[dev,lab]
