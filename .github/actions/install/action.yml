name: Install
description: Installs the precompiled gem in pkg/ on one Ruby, and uses it

inputs:
  ruby:
    description: The minor version
    required: true

runs:
  using: composite
  steps:
    - uses: ruby/setup-ruby@v1
      with:
        ruby-version: ${{ inputs.ruby }}
    - shell: bash
      run: ruby -S rake verify:native RUBIES=${{ inputs.ruby }}
