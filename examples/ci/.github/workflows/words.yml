name: words
on: [push, pull_request]

permissions:
  contents: read

jobs:
  words:
    runs-on: ubuntu-latest
    env:
      # Set this repository variable to where you get Stapes: git+URL@TAG, or a wheel's path.
      STAPES_SOURCE: ${{ vars.STAPES_SOURCE }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v6
        with:
          python-version: "3.14"
      - run: pip install pytest "${STAPES_SOURCE:?set the repository variable STAPES_SOURCE}"

      # Either of the next two steps is enough to fail the build.
      - run: pytest
      - if: ${{ !cancelled() }}
        run: >-
          stapes eval commands recordings --other other --on emulator --report report.html
          --min-accepted 75% --min-word 50% --max-false-accepts 25%

      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: report
          path: report.html
