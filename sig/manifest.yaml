dependencies:
  - name: date
