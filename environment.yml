# The same requirements as pyproject.toml, which a test holds it to.
name: optimization-course
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - anywidget>=0.9
  - contourpy>=1.2
  - ipython>=7.34
  - ipywidgets>=7.7
  - jinja2>=3.1
  - jupyterlab>=4.2
  - latex2mathml>=3.77
  - markdown-it-py>=3
  - matplotlib-base>=3.9
  - mdit-py-plugins>=0.4
  - nbformat>=5.9
  - nh3>=0.2.18
  - numpy>=2.0
  - openpyxl>=3.1
  - pillow>=10.1
  - pip>=24
  - pooch>=1.8
  - psutil>=5.9
  - pygments>=2.17
  - python-dateutil>=2.9
  - tqdm>=4.66
  - traitlets>=5.7
  # For the tests
  - hypothesis>=6.100
  - nbval>=0.11
  - pandas>=2.2
  - pytest>=9
  - pytest-xdist>=3.6
  - pyyaml>=6
  - scipy>=1.13
  - websocket-client>=1.7
  - pip:
      - import-linter>=2.1
      - playwright>=1.45
      - uv>=0.5
      - -e .[book]
