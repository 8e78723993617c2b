site_name: Flawline
strict: true # a broken link is an error
use_directory_urls: false # so that the site also opens from a disk
exclude_docs: "*.py"
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: readthedocs
  highlightjs: false # it would be fetched from the internet
  navigation_depth: 2

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            heading_level: 3
            show_root_heading: true
            show_if_no_docstring: true
            show_source: false
            show_bases: false
            show_labels: false
            separate_signature: true
            show_signature_annotations: true
            merge_init_into_class: true
            members_order: source
            filters: ["!^_"]

nav:
  - Start: index.md
  - Welds:
      - weld.md
      - weld-grading.md
      - calibration.md
      - weld-sources.md
      - steering.md
  - casting.md
  - connector.md
  - Results:
      - reports.md
      - qualifying.md
  - On the line:
      - station.md
      - station-running.md
  - Reference:
      - reference.md
      - recipes.md
      - findings.md
      - python.md
      - glossary.md
  - How it works:
      - weld-method.md
      - casting-method.md
      - connector-method.md
      - benchmarks.md
      - architecture.md
