name: Release

# Run by hand, it is a rehearsal: it keeps the files with the run, and publishes nothing.
on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: write # to make the release
  pages: read # for the site's address

jobs:
  release:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: The tag is the version in CITATION.cff
        if: github.event_name == 'push'
        run: |
          grep -Fx "version: ${GITHUB_REF_NAME#v}" CITATION.cff
      - uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
      - id: pages
        uses: actions/configure-pages@v6
        continue-on-error: true # without Pages, the PDF gives no address
      - run: |
          sudo apt-get update
          sudo apt-get install -y latexmk texlive-xetex texlive-latex-extra \
            texlive-fonts-recommended fonts-freefont-otf xindy tex-gyre
      - run: make wheel pdf && cp _build/latex/coarsened-bayes.pdf dist
        env:
          BOOK_URL: ${{ steps.pages.outputs.base_url }}
      - uses: actions/upload-artifact@v7
        with:
          name: release
          path: dist
      # gh keeps the release a draft until the files are attached, as an immutable release needs.
      - name: Publish the release with its files
        if: github.event_name == 'push'
        run: gh release create "$GITHUB_REF_NAME" dist/* --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
