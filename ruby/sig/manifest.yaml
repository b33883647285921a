dependencies:
  - name: digest
