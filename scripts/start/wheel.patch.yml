# The DSH that we fetch lacks a package that this row needs, and would print a stack trace about it.
- id: office-to-pdf
  disabled: true
