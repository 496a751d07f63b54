# `make docs` builds the site in build/site, and `mkdocs serve` shows it.
site_name: repass
site_dir: build/site
theme:
  name: readthedocs
  highlightjs: false # which would be fetched from another host
  navigation_depth: 2
hooks:
  - scripts/site_links.py
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
nav:
  - index.md
  - Tutorials:
      - tutorial-recordings.md
      - tutorial-names.md
      - tutorial-combination.md
      - tutorial-speech.md
      - tutorial-translation.md
  - Combining and correcting:
      - combination.md
      - recordings.md
      - checks.md
      - correction.md
  - Rescoring:
      - features.md
      - neural.md
      - pretrained.md
      - lattices.md
      - tuning.md
  - Input and output:
      - formats.md
      - subtitles.md
      - languages.md
      - decoders.md
      - text.md
  - Measuring:
      - metrics.md
      - report.md
  - Production:
      - pipeline.md
      - bundles.md
      - scaling.md
      - python.md
      - plugins.md
  - Reference:
      - commands.md
      - options.md
  - About:
      - results.md
      - performance.md
      - architecture.md
      - papers.md
