# What every site is built with. There is no repo_url and no web font: either makes the theme call another host.
docs_dir: docs
site_dir: out
use_directory_urls: false  # So that a downloaded copy can be read from the disk.
validation: {anchors: ignore}  # fact.html#ID has no anchor: a script leads on from there.
theme:
  name: material
  variant: classic  # Zensical's name for the same look.
  custom_dir: overrides
  font: false
  logo: assets/lake.svg
  favicon: assets/lake.svg
  features: [content.code.copy, navigation.sections, navigation.tabs, navigation.top]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      primary: custom
      accent: custom
      toggle: {icon: material/weather-night, name: Switch to dark}
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      primary: custom
      accent: custom
      toggle: {icon: material/weather-sunny, name: Switch to light}
extra:
  generator: false
extra_javascript: [assets/search.js]
extra_css: [assets/knowledge.css]
markdown_extensions:
  - admonition
  - attr_list
  - pymdownx.highlight
  - pymdownx.superfences
  - tables
  - toc: {permalink: true, toc_depth: 3}
plugins:
  - search: {enabled: false}  # The theme's folds a page's facts into one result. See search.py.
