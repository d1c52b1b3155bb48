# SPDX-License-Identifier: GPL-2.0
# The HTML page's scripts, which are joined into one <script> element.
root: true
extends: eslint:recommended
env:
  browser: true
  es6: true
parserOptions:
  ecmaVersion: 2018
  sourceType: script
