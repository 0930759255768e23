# Gates the manual's example with the action in this repository.
name: reads
on: [push, pull_request]
permissions:
  contents: read
jobs:
  example:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: scripts/install-packages demo
      - run: /usr/bin/python3 examples/make_samples.py .
      - uses: ./
        env:
          PYTHONPATH: python
        with:
          command: /usr/bin/python3 examples/read_hdf5.py sample.h5 /beam3/height
          max: |
            open.reads=10
            read@*.h5.bytes=1MB
