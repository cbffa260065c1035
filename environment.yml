# From this folder: conda env create -f environment.yml && conda activate simbias
# Then, for neural-tangents: python -m simbias.gp.install
name: simbias
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - -c constraints.txt
      - -e .[dev,lab]
