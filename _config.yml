# The URL, version and commit come from tools/sphinx_extensions/build_metadata.py.
title: Coarsened Bayes
author: The coarsened-bayes contributors
project: Coarsened Bayes
copyright: ""
only_build_toc_files: true
exclude_patterns: [.*, dist, lib, tests, tools]

execute:
  execute_notebooks: "off" # tools/execute_notebooks.py runs them, several at a time
  stderr_output: error

parse:
  myst_enable_extensions: [amsmath, colon_fence, deflist, dollarmath, substitution]

html:
  favicon: _static/logo.svg

latex:
  latex_documents:
    targetname: coarsened-bayes.tex

sphinx:
  local_extensions:
    tools.sphinx_extensions: . # adds the repository to sys.path; `extensions` below loads it
  config:
    # Jupyter Book's own list includes Thebe, which raises an error on every page.
    extensions:
      - jupyter_book
      - myst_nb
      - sphinx.ext.autodoc
      - sphinx.ext.napoleon
      - sphinx.ext.viewcode
      - sphinx-mathjax-offline
      - sphinx_book_theme
      - sphinx_comments
      - sphinx_copybutton
      - sphinx_external_toc
      - sphinxcontrib.bibtex
      - tools.sphinx_extensions
    language: en
    bibtex_bibfiles: [chapters/references.bib]
    bibtex_default_style: author-year
    bibtex_cite_id: "{key}"
    myst_heading_anchors: 3
    nb_render_markdown_format: myst
    nb_merge_streams: true
    nb_code_prompt_show: Show the code
    nb_code_prompt_hide: Hide the code
    copybutton_prompt_text: '>>> ?|\.\.\. ?'
    copybutton_prompt_is_regexp: true
    copybutton_selector: div.highlight pre:not(:has(.viewcode-block)) # it would copy only examples
    # In a docstring, a name in backticks links to its entry; any other text stays code.
    default_role: py:obj
    nitpick_ignore_regex: [["py:(obj|class)", ".*"]]
    napoleon_preprocess_types: true
    autodoc_typehints: none
    autodoc_preserve_defaults: true
    autodoc_member_order: bysource
    napoleon_use_param: false
    napoleon_use_rtype: false
    templates_path: [tools/templates]
    html_logo: _static/logo.svg
    html_show_copyright: false
    html_context:
      default_mode: auto
    html_theme_options:
      logo:
        text: Coarsened Bayes
        alt_text: ""
      home_page_in_toc: true
      # The default adds a hidden header, whose menu button receives the only click handler.
      navbar_persistent: []
      use_fullscreen_button: false
      search_bar_text: Search the book
    jblatex_load_imgconverter: false
    jblatex_show_tocs: false
    latex_domain_indices: false
    latex_table_style: [booktabs] # Sphinx 7's coloured rows crash LaTeX from June 2026 on
    latex_additional_files: [tools/sphinx_extensions/supplement.sty]
    latex_elements:
      papersize: a4paper
      extraclassoptions: oneside,openany
      figure_align: H
      fvset: \fvset{fontsize=\fontsize{7.5}{9.5}\selectfont}
      sphinxsetup: hmargin=22mm
      makeindex: ""
      fncychap: ""
      tableofcontents: \sphinxtableofcontents\chapter*{Overview}\markboth{Overview}{Overview}
      printindex: ""
      preamble: \usepackage{supplement}
