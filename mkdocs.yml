site_name: edgewright
theme:
  font: false
  features: [content.code.copy, navigation.sections]
exclude_docs: "*.py"
markdown_extensions: [pymdownx.superfences, { toc: { permalink: true, toc_depth: 3 } }]
validation: { anchors: warn, omitted_files: warn }
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            heading_level: 3
            members_order: source
            show_root_full_path: false
            show_root_heading: true
            show_source: false
nav:
  - index.md
  - Using it: [command.md, fitting.md, trust.md, methods.md, real-tables.md, series.md, groups.md, sharing.md, scikit-learn.md]
  - Comparing: [studies.md, papers.md, performance.md]
  - Extending: [recipes.md, parts.md, plugins.md]
  - Reference: [solvers.md, self-tuning.md, api.md]
