root: true
extends: eslint:recommended
env: { browser: true, es6: true }
parserOptions: { ecmaVersion: 2019, sourceType: module }
rules:
  comma-dangle: [error, always-multiline]
  eqeqeq: error
  max-len: [error, 120]
  no-eval: error
  no-implied-eval: error
  no-new-func: error
  no-shadow: error
  no-var: error
  prefer-const: error
  quotes: [error, double, { avoidEscape: true }]
  semi: error
  # Users' text must never be parsed as markup.
  no-restricted-properties:
    - error
    - { property: innerHTML }
    - { property: outerHTML }
    - { property: insertAdjacentHTML }
    - { object: document, property: write }
