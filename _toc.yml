format: jb-book
root: chapters/index
parts:
  - caption: Reproducing the paper
    chapters:
      - file: chapters/question
      - file: chapters/model-checking
      - file: chapters/mean-variance
      - file: chapters/method
      - file: chapters/mean
      - file: chapters/median
      - file: chapters/hospital-charges
      - file: chapters/discussion
      - file: chapters/report
      - file: chapters/plain-tables
      - file: chapters/errata
  - caption: Analysing your data
    chapters:
      - file: chapters/install
      - file: chapters/your-data
      - file: chapters/two-groups
      - file: chapters/many-groups
      - file: chapters/cost-effectiveness
      - file: chapters/published-figures
      - file: chapters/planning
      - file: chapters/files
      - file: chapters/trial
      - file: chapters/larger-studies
      - file: chapters/when-not-to-use
  - caption: The coarsened t and its coverage
    chapters:
      - file: chapters/default
      - file: chapters/evidence-mean
      - file: chapters/evidence-median
      - file: chapters/designs
  - caption: Robustness and open questions
    chapters:
      - file: chapters/prior
      - file: chapters/variance-power
      - file: chapters/heavy-tails
      - file: chapters/rival-likelihoods
      - file: chapters/nonparametric-bayes
      - file: chapters/group-sequential
  - caption: Reference
    chapters:
      - file: chapters/glossary
      - file: chapters/api
      - file: chapters/api-templates
      - file: chapters/numerics
      - file: chapters/speed
      - file: chapters/cite
      - file: chapters/contributing
      - file: chapters/changelog
      - file: chapters/references
